import { malformed } from "../errors.js";
import { fromUtf8 } from "../platform.js";

const scratch = new Uint8Array(8);
const scratchView = new DataView(scratch.buffer);

export const short = (): never => malformed("the input ends too soon or holds an overlong number");

/** Consumes a part of the server's bytes. Whatever is malformed throws a CloseError. */
export class Reader {
  readonly data: Uint8Array;
  at: number;
  readonly limit: number;

  constructor(data: Uint8Array, at = 0, limit = data.length) {
    this.data = data;
    this.at = at;
    this.limit = limit;
  }

  get more(): boolean {
    return this.at < this.limit;
  }

  /** Returns a reader of what is left, and leaves this one as it is. */
  copy(): Reader {
    return new Reader(this.data, this.at, this.limit);
  }

  end(): void {
    if (this.more) malformed(`${this.limit - this.at} bytes are left over`);
  }

  /** Passes some bytes, and returns where they start. */
  skip(count: number): number {
    if (count > this.limit - this.at) short();
    this.at += count;
    return this.at - count;
  }

  peek(): number {
    return this.more ? this.data[this.at] : short();
  }

  byte(): number {
    return this.more ? this.data[this.at++] : short();
  }

  /** Reads a uvar without its lowest `shift` bits, which `peek` gives. The result is exact up to 2⁵³. */
  uvar(shift = 0): number {
    let byte = this.byte();
    let value = (byte & 127) >> shift;
    for (let count = 1, scale = 128 >> shift; byte > 127; count++, scale *= 128) {
      byte = this.byte();
      if (count === 9 && byte > 1) short();
      value += (byte & 127) * scale;
    }
    return value;
  }

  svar(): number {
    return this.peek() & 1 ? -1 - this.uvar(1) : this.uvar(1);
  }

  bigUvar(): bigint {
    const start = this.at;
    const rough = this.uvar();
    if (Number.isSafeInteger(rough)) return BigInt(rough);
    let value = 0n;
    for (let i = this.at - 1; i >= start; i--) value = (value << 7n) | BigInt(this.data[i] & 127);
    return value;
  }

  bigSvar(): bigint {
    const zigzag = this.bigUvar();
    return (zigzag >> 1n) ^ -(zigzag & 1n);
  }

  /** Reads a uvar that must be less than `limit`. `what` names it in the error. */
  below(limit: number, what: string): number {
    const value = this.uvar();
    return value < limit ? value : malformed(`${what} is ${value}, and must be below ${limit}`);
  }

  /** Returns a view of up to 8 bytes, which is good until the next. */
  view(size: number): DataView {
    for (let i = 0, start = this.skip(size); i < size; i++) scratch[i] = this.data[start + i];
    return scratchView;
  }

  u32(): number {
    return this.view(4).getUint32(0, true);
  }

  f32(): number {
    return this.view(4).getFloat32(0, true);
  }

  f64(): number {
    return this.view(8).getFloat64(0, true);
  }

  /** Returns a reader of the next bytes: `count` of them, or as many as a uvar says. */
  part(count = this.uvar()): Reader {
    return new Reader(this.data, this.skip(count), this.at);
  }

  /** As `part`, for the bytes themselves. They share the input's memory. */
  bytes(count = this.uvar()): Uint8Array {
    return this.data.subarray(this.skip(count), this.at);
  }

  rest(): Uint8Array {
    return this.bytes(this.limit - this.at);
  }

  text(): string {
    return fromUtf8(this.bytes());
  }
}
