import { type Reader, short } from "./reader.js";

/** Bounds the number in an Exp-Golomb code, so that it fits 32-bit arithmetic. */
const MAX_CODE_BITS = 28;

/** Reads bits from the front of a Reader: each byte from its lowest bit up, and a number's lowest bit first. */
export class BitReader {
  readonly #reader: Reader;
  /** The unread bits of the last byte that was taken, and their count. */
  #buffer = 0;
  #count = 0;

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  /** Reads a number of up to 32 bits. */
  bits(length: number): number {
    if (length > 24) return this.bits(16) + this.bits(length - 16) * 65536;
    for (; this.#count < length; this.#count += 8) this.#buffer |= this.#reader.byte() << this.#count;
    const value = this.#buffer & ((1 << length) - 1);
    this.#buffer >>>= length;
    this.#count -= length;
    return value;
  }

  /** Reads zeros up to a one, and returns how many there were. That must be at most `limit`. */
  unary(limit: number): number {
    let zeros = 0;
    while (!this.#buffer) {
      zeros += this.#count;
      this.#buffer = this.#reader.byte();
      this.#count = 8;
    }
    const low = 31 - Math.clz32(this.#buffer & -this.#buffer);
    this.#buffer >>>= low + 1;
    this.#count -= low + 1;
    return zeros + low > limit ? short() : zeros + low;
  }

  golomb(order: number): number {
    const top = this.unary(MAX_CODE_BITS - order) + order;
    return (1 << top) + this.bits(top) - (1 << order);
  }

  signed(order: number): number {
    const zigzag = this.golomb(order);
    return (zigzag >> 1) ^ -(zigzag & 1);
  }
}
