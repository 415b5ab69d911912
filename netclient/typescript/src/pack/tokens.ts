// Writes MessagePack's scalars and headers, each in its shortest form.

import { toUtf8 } from "../platform.js";
import type { Writer } from "../wire/writer.js";

const scratch = new Uint8Array(8);
const scratchView = new DataView(scratch.buffer);

/** Writes a number of up to 32 bits in the fewest bytes. `code` is for `size` of them, and each next one for twice that. */
function writeSized(out: Writer, code: number, n: number, size = 1): Writer {
  if ((n < 0 ? -1 - 2 * n : n) >= 256 ** size) return writeSized(out, code + 1, n, 2 * size);
  out.byte(code);
  for (let shift = 8 * size - 8; shift >= 0; shift -= 8) out.byte(n >> shift);
  return out;
}

function write64(out: Writer, n: bigint): Writer {
  scratchView.setBigInt64(0, n);
  return out.raw(scratch);
}

export function writeInteger(out: Writer, n: number | bigint): Writer {
  if (n < -(2 ** 31) || n >= 2 ** 32) return write64(out.byte(n < 0 ? 0xd3 : 0xcf), BigInt(n));
  return n >= -32 && n < 128 ? out.byte(Number(n)) : writeSized(out, n < 0 ? 0xd0 : 0xcc, Number(n));
}

export function writeFloat32(out: Writer, x: number): Writer {
  scratchView.setFloat32(0, x);
  return out.byte(0xca).raw(scratch.subarray(0, 4));
}

export function writeFloat64(out: Writer, x: number): Writer {
  scratchView.setFloat64(0, x);
  return out.byte(0xcb).raw(scratch);
}

export const writeBinary = (out: Writer, bytes: Uint8Array): Writer => writeSized(out, 0xc4, bytes.length).raw(bytes);

export function writeString(out: Writer, text: string): Writer {
  // Most are field names, for which a TextEncoder is slow.
  if (/^[ -~]{0,31}$/.test(text)) {
    out.byte(0xa0 | text.length);
    for (let i = 0; i < text.length; i++) out.byte(text.charCodeAt(i));
    return out;
  }
  const bytes = toUtf8(text);
  return (bytes.length < 32 ? out.byte(0xa0 | bytes.length) : writeSized(out, 0xd9, bytes.length)).raw(bytes);
}

export function writeTime(out: Writer, time: Date): Writer {
  const seconds = Math.floor(+time / 1000);
  const nanoseconds = (+time - 1000 * seconds) * 1e6;
  // The timestamp extension has the type 0xff, and 12, 8 or 4 bytes.
  if (seconds < 0 || seconds >= 2 ** 34) {
    return write64(writeSized(out.byte(0xc7).byte(12), 0xff, nanoseconds, 4), BigInt(seconds));
  }
  return nanoseconds || seconds >= 2 ** 32
    ? write64(out.byte(0xd7).byte(0xff), (BigInt(nanoseconds) << 34n) | BigInt(seconds))
    : writeSized(out.byte(0xd6), 0xff, seconds, 4);
}

export const writeHeader = (out: Writer, isMap: boolean, count: number): Writer =>
  count < 16 ? out.byte((isMap ? 0x80 : 0x90) | count) : writeSized(out, isMap ? 0xde : 0xdc, count, 2);
