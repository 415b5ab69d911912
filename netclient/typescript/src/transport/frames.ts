// The byte stream inside a WebSocket. docs/wire-transports.md gives its layout.

import { CloseError, closeReasons, malformed, tooLarge } from "../errors.js";
import { fromUtf8, toUtf8 } from "../platform.js";
import { Reader } from "../wire/reader.js";
import { Writer } from "../wire/writer.js";

export const FRAME_RELIABLE = 0;
export const FRAME_UNRELIABLE = 1;
export const FRAME_RECEIPT = 2;
export const FRAME_CLOSE = 3;

export const GREETING = toUtf8("KGMI\x01");
const MAX_HEADER = 4;
const MAX_CLOSE_TEXT = 512;
const maxBodies = [1 << 20, 1 << 20, 8, 5 + MAX_CLOSE_TEXT];

export const writeFrame = (out: Writer, kind: number, body: Uint8Array): Writer =>
  out.uvar(body.length * 4 + kind).raw(body);

export const encodeReceipt = (count: number): Uint8Array =>
  new Writer()
    .u32(count)
    .u32(count / 2 ** 32)
    .finish();

export function parseReceipt(body: Uint8Array): number {
  const r = new Reader(body);
  return r.u32() + r.u32() * 2 ** 32;
}

/** Returns at most `limit` bytes of a text, cut between characters. */
export function cutText(text: string, limit: number): Uint8Array {
  const bytes = toUtf8(text);
  let end = limit;
  while (bytes[end] >> 6 === 2) end--;
  return bytes.subarray(0, end);
}

export const encodeReason = ({ reason, code, text }: CloseError): Uint8Array =>
  new Writer().byte(closeReasons.indexOf(reason)).u32(code).raw(cutText(text, MAX_CLOSE_TEXT)).finish();

export function parseReason(body: Uint8Array): CloseError {
  const r = new Reader(body);
  const [number, code] = [r.byte(), r.u32() | 0];
  return new CloseError(closeReasons[number] ?? "unknown", fromUtf8(r.rest()), code);
}

/** Finds the greeting and the frames in a stream that arrives in arbitrary pieces. */
export class FrameCutter {
  greeted = false;
  /** The start of what is not whole yet, and how many bytes it needs before it is worth another look. */
  #partial = new Writer();
  #needed = GREETING.length;

  get midFrame(): boolean {
    return this.#partial.length > 0;
  }

  /** Calls `handle` for each frame that `data` completes. After it throws, the stream is unusable. */
  feed(data: Uint8Array, handle: (kind: number, body: Uint8Array) => void): void {
    const joins = this.midFrame || data.length < this.#needed;
    if (joins && this.#partial.raw(data).length < this.#needed) return;
    const r = new Reader(joins ? this.#partial.finish() : data);
    if (joins) this.#partial = new Writer();
    if (!this.greeted) this.#greet(r.bytes(GREETING.length));
    this.#needed = 0;
    while (r.more && !this.#needed) this.#cut(r, handle);
    if (r.more) this.#partial.raw(r.rest());
  }

  #greet(greeting: Uint8Array): void {
    const wrong = GREETING.findIndex((byte, i) => byte !== greeting[i]);
    if (wrong === GREETING.length - 1)
      throw new CloseError("version", `the server has transport version ${greeting[wrong]}`);
    if (wrong >= 0) malformed("the server is not Kagami");
    this.greeted = true;
  }

  #cut(r: Reader, handle: (kind: number, body: Uint8Array) => void): void {
    const start = r.at;
    const header = r.data.subarray(start, start + MAX_HEADER);
    if (header.every((byte) => byte > 127)) {
      if (header.length === MAX_HEADER) tooLarge(`a frame header of over ${MAX_HEADER} bytes`);
      this.#needed = header.length + 1;
      return;
    }
    const [kind, length] = [r.peek() & 3, r.uvar(2)];
    if (length > maxBodies[kind]) tooLarge(`a frame of kind ${kind} with ${length} bytes`);
    if (length <= r.limit - r.at) {
      handle(kind, r.bytes(length));
      return;
    }
    this.#needed = r.at - start + length;
    r.at = start;
  }
}
