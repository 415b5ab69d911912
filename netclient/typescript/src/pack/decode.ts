// Values are read token by token, by their shapes. The decoder of @msgpack/msgpack would make an object of
// every map, which loses other keys than strings and hides repeated ones, and it has no bound on nesting.

import { decodeTimestampToTimeSpec } from "@msgpack/msgpack";
import { malformed } from "../errors.js";
import { fromUtf8 } from "../platform.js";
import { KIND_BOOL, KIND_FLOAT32, KIND_FLOAT64, KIND_REF } from "../wire/protocol.js";
import { Reader } from "../wire/reader.js";
import { fits, kindOf, narrowed, type Resolved, resolve, type Shape, type StructField, zeroOf } from "./shape.js";

export const MAX_DEPTH = 128;

// A one-byte nil can stand for a struct of any size, so a value may take only so many slots of 8 bytes.
const BASE_SLOTS = ((64 << 20) + (256 << 10)) / 8;
const SLOTS_PER_BYTE = 8;

type Scalar = null | boolean | number | bigint | Date;

type Token =
  | { type: "array" | "map"; count: number }
  | { type: "string" | "binary"; bytes: Uint8Array }
  | { type: "scalar"; value: Scalar };

function readUnsigned(r: Reader, size: number): number {
  return r.bytes(size).reduce((length, byte) => length * 256 + byte, 0);
}

function readTime(r: Reader, size: number): Date {
  if (r.byte() !== 0xff) malformed("an extension is not a time");
  const { sec, nsec } = decodeTimestampToTimeSpec(r.bytes(size));
  return nsec < 1e9 ? new Date(sec * 1000 + Math.floor(nsec / 1e6)) : malformed(`a time has ${nsec} nanoseconds`);
}

function readScalar(r: Reader, code: number): Scalar {
  if (code === 0xc0) return null;
  if (code === 0xc2 || code === 0xc3) return code === 0xc3;
  if (code === 0xca) return r.view(4).getFloat32(0);
  if (code === 0xcb) return r.view(8).getFloat64(0);
  if (code === 0xcf) return r.view(8).getBigUint64(0);
  if (code === 0xd3) return r.view(8).getBigInt64(0);
  if (code >= 0xcc && code <= 0xd2) {
    const size = 1 << (code & 3);
    const n = readUnsigned(r, size);
    return code < 0xd0 ? n : (n << (32 - 8 * size)) >> (32 - 8 * size);
  }
  if (code === 0xd6 || code === 0xd7) return readTime(r, code === 0xd6 ? 4 : 8);
  return code === 0xc7 && r.byte() === 12 ? readTime(r, 12) : malformed(`the MessagePack code ${code} is not allowed`);
}

function readToken(r: Reader): Token {
  const code = r.byte();
  const sized = (type: "string" | "binary", length: number): Token => ({ type, bytes: r.bytes(length) });
  if (code < 0x80 || code >= 0xe0) return { type: "scalar", value: (code << 24) >> 24 };
  if (code < 0xa0) return { type: code < 0x90 ? "map" : "array", count: code & 15 };
  if (code < 0xc0) return sized("string", code & 31);
  if (code >= 0xdc) return { type: code < 0xde ? "array" : "map", count: readUnsigned(r, 2 << (code & 1)) };
  if (code >= 0xd9) return sized("string", readUnsigned(r, 1 << (code - 0xd9)));
  if (code >= 0xc4 && code <= 0xc6) return sized("binary", readUnsigned(r, 1 << (code - 0xc4)));
  return { type: "scalar", value: readScalar(r, code) };
}

const mismatch = (found: string, shape: Resolved): never =>
  malformed(`${found} where ${typeof shape === "string" ? shape : Object.keys(shape)[0]} is wanted`);

function convertScalar(value: Scalar, shape: Resolved): unknown {
  const kind = kindOf(shape);
  if (shape === "any") return typeof value === "bigint" ? narrowed(value) : value;
  if (value instanceof Date ? shape === "time" : typeof value === "boolean" && kind === KIND_BOOL) return value;
  if (typeof value === "number" || typeof value === "bigint") {
    const x = Number(value);
    if (kind === KIND_FLOAT64) return x;
    if (kind === KIND_FLOAT32 && Number.isFinite(x) === Number.isFinite(Math.fround(x))) return Math.fround(x);
    if (kind > KIND_BOOL && kind <= KIND_REF && Number.isInteger(x) && fits(kind, value)) {
      return shape === "int64" || shape === "uint64" ? BigInt(value) : narrowed(value);
    }
  }
  return mismatch(String(value), shape);
}

function convertBytes(bytes: Uint8Array, isString: boolean, shape: Resolved): unknown {
  if (shape === "string" || shape === "text" || (shape === "any" && isString)) return fromUtf8(bytes);
  if (shape === "bytes" || shape === "any") return new Uint8Array(bytes);
  if (typeof shape === "string" || !("fixedBytes" in shape) || bytes.length > shape.fixedBytes) {
    return mismatch(`a string of ${bytes.length} bytes`, shape);
  }
  const padded = new Uint8Array(shape.fixedBytes);
  padded.set(bytes);
  return padded;
}

const fold = (key: string) => key.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** Finds a key's field: by its exact spelling first, and else in any ASCII case. */
function fieldOf(fields: readonly StructField[], key: string, likely: number): [index: number, exact: boolean] {
  if (fields[likely]?.[1] === key) return [likely, true];
  const find = (matches: (name: string) => boolean) =>
    fields.findIndex(([, name, , options]) => matches(name) || options?.aliases?.some(matches));
  const exact = find((name) => name === key);
  return exact < 0 ? [find((name) => name.length === key.length && fold(name) === fold(key)), false] : [exact, true];
}

class Unpacker {
  #reader: Reader;
  #slots: number;

  constructor(reader: Reader) {
    this.#reader = reader;
    this.#slots = BASE_SLOTS + SLOTS_PER_BYTE * reader.limit;
  }

  readonly #spend = (slots: number): void => {
    this.#slots -= slots;
    if (this.#slots < 0) malformed("a value needs too much memory for its size");
  };

  /** Reads a token. A container's count is then backed by bytes that are really there. */
  #next(depth: number): Token {
    const r = this.#reader;
    const token = readToken(r);
    if ("count" in token) {
      if (depth === MAX_DEPTH) malformed("a value is nested too deeply");
      r.copy().skip(token.count);
    }
    return token;
  }

  #skip(depth: number): void {
    const token = this.#next(depth);
    if (!("count" in token)) return;
    for (let left = token.count * (token.type === "map" ? 2 : 1); left; left--) this.#skip(depth + 1);
  }

  value(shape: Shape, depth: number): unknown {
    if (this.#reader.peek() === 0xc0) {
      this.#reader.byte();
      return zeroOf(shape, this.#spend);
    }
    const s = resolve(shape);
    if (typeof s === "object" && "optional" in s) return this.value(s.optional, depth);
    const token = this.#next(depth);
    if ("value" in token) return convertScalar(token.value, s);
    if ("bytes" in token) {
      if (typeof s === "object" && "fixedBytes" in s) this.#spend(s.fixedBytes / 8);
      return convertBytes(token.bytes, token.type === "string", s);
    }
    const { type, count } = token;
    const inner = s === "any" ? (type === "array" ? anyArray : anyMap) : s;
    if (typeof inner === "string") return mismatch(type, s);
    if (type === "array" && "array" in inner && count <= (inner.length ?? count)) {
      const length = inner.length ?? count;
      this.#spend(length);
      return Array.from({ length }, (_, i) =>
        i < count ? this.value(inner.array, depth + 1) : zeroOf(inner.array, this.#spend),
      );
    }
    if (type === "map") {
      if ("struct" in inner) return this.#struct(inner.struct, count, depth + 1);
      if ("record" in inner) return Object.fromEntries(this.#map("string", inner.record, count, depth + 1));
      if ("key" in inner) {
        const map = this.#map(inner.key, inner.value, count, depth + 1);
        return s === "any" && [...map.keys()].every((key) => typeof key === "string") ? Object.fromEntries(map) : map;
      }
    }
    return mismatch(`${type} of ${count}`, s);
  }

  #map(keyShape: Shape, valueShape: Shape, count: number, depth: number): Map<unknown, unknown> {
    const r = this.#reader;
    const map = new Map<unknown, unknown>();
    const seen = new Set<unknown>();
    while (seen.size < count) {
      const start = r.at;
      const key = this.value(keyShape, depth);
      const compound = typeof key === "object" && key !== null;
      // Go tells keys apart that are equal here, such as 1 and 1.0, or two texts that are not UTF-8.
      const byBytes = compound || keyShape === "any" || (typeof key === "string" && key.includes("\ufffd"));
      const mark = byBytes ? `\ufffd${r.data.subarray(start, r.at)}` : key;
      if (seen.has(mark)) repeated();
      if (Number.isNaN(key) || (keyShape === "any" && compound && !(key instanceof Date))) {
        malformed("a key cannot index a map");
      }
      seen.add(mark);
      map.set(key, this.value(valueShape, depth));
    }
    return map;
  }

  #struct(fields: readonly StructField[], count: number, depth: number): unknown {
    this.#spend(fields.length);
    const values: unknown[] = [];
    // A key in another case counts only if the field has no exact one, which may come later.
    const inexact: Reader[][] = [];
    for (let left = count, likely = 0; left; left--) {
      const key = this.#next(depth);
      if (key.type !== "string") return malformed("a field's name is no string");
      const [i, exact] = fieldOf(fields, fromUtf8(key.bytes), likely);
      if (exact) {
        values[i] = i in values ? repeated() : this.value(fields[i][2], depth);
        likely = i + 1;
        continue;
      }
      if (i >= 0) inexact[i] = [this.#reader.copy(), ...(inexact[i]?.slice(0, 1) ?? [])];
      this.#skip(depth);
    }
    const outer = this.#reader;
    const entries = fields.map(([property, , shape], i) => {
      if (i in values || !inexact[i]) return [property, i in values ? values[i] : zeroOf(shape, this.#spend)];
      this.#reader = inexact[i].length > 1 ? repeated() : inexact[i][0];
      return [property, this.value(shape, depth)];
    });
    this.#reader = outer;
    return Object.fromEntries(entries);
  }
}

const repeated = (): never => malformed("a map has a repeated key");

const anyArray: Resolved = { array: "any" };
const anyMap: Resolved = { key: "any", value: "any" };

/** Decodes exactly one value of a shape. Nil is a zero, and so is a missing key. The result shares no memory. */
export function unpack(shape: Shape, bytes: Uint8Array): unknown {
  const reader = new Reader(bytes);
  const value = new Unpacker(reader).value(shape, 0);
  reader.end();
  return value;
}
