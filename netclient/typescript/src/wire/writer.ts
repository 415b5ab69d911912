import { toUtf8 } from "../platform.js";

const scratch = new Uint8Array(8);
const scratchView = new DataView(scratch.buffer);

/** Builds a payload. Each method returns the writer. */
export class Writer {
  #data = new Uint8Array(64);
  length = 0;

  #reserve(count: number): void {
    if (this.length + count <= this.#data.length) return;
    const grown = new Uint8Array(2 * (this.length + count));
    grown.set(this.#data);
    this.#data = grown;
  }

  byte(value: number): this {
    this.#reserve(1);
    this.#data[this.length++] = value;
    return this;
  }

  raw(bytes: Uint8Array): this {
    this.#reserve(bytes.length);
    this.#data.set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  uvar(value: number | bigint): this {
    if (typeof value === "bigint") {
      return value > 127n ? this.byte(Number(value & 127n) | 128).uvar(value >> 7n) : this.byte(Number(value));
    }
    return value > 127 ? this.byte((value % 128) | 128).uvar(Math.floor(value / 128)) : this.byte(value);
  }

  svar(value: number | bigint): this {
    const big = BigInt(value);
    return this.uvar(big < 0n ? ~(big << 1n) : big << 1n);
  }

  /** Writes the low 16 bits of a whole number. */
  u16(value: number): this {
    return this.byte(value).byte(value >> 8);
  }

  u32(value: number): this {
    return this.u16(value).u16(value >> 16);
  }

  f32(value: number): this {
    scratchView.setFloat32(0, value, true);
    return this.raw(scratch.subarray(0, 4));
  }

  f64(value: number): this {
    scratchView.setFloat64(0, value, true);
    return this.raw(scratch);
  }

  /** Writes a length, and the bytes or the text. */
  bytes(value: Uint8Array | string): this {
    const bytes = toUtf8(value);
    return this.uvar(bytes.length).raw(bytes);
  }

  finish(): Uint8Array {
    return this.#data.slice(0, this.length);
  }
}

/** Starts a payload of a kind. */
export const payload = (kind: number): Writer => new Writer().byte(kind);
