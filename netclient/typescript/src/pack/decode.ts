// @msgpack/msgpack decodes the numbers and the times. Arrays and maps are walked here, by their shapes:
// it makes an object of every map, which loses other keys than strings and hides repeated ones, and it
// has no bound on nesting.

import { Decoder } from "@msgpack/msgpack";
import { malformed } from "../errors.js";
import { fromUtf8 } from "../platform.js";
import { KIND_BOOL, KIND_FLOAT32, KIND_FLOAT64, KIND_REF } from "../wire/protocol.js";
import { Reader } from "../wire/reader.js";
import { fits, kindOf, type Resolved, resolve, type Shape, type StructField, zeroOf } from "./shape.js";

export const MAX_DEPTH = 128;

// A one-byte nil can stand for a struct of any size, so a value may take only so many slots of 8 bytes.
const BASE_SLOTS = ((64 << 20) + (256 << 10)) / 8;
const SLOTS_PER_BYTE = 8;

const scalars = new Decoder({ useBigInt64: true });

/** The bytes that follow the codes of floats, integers and fixed extensions, from 0xca on. */
const scalarSizes = [4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 0, 0, 5, 9];

type Scalar = null | boolean | number | bigint | Date;

type Token =
  | { type: "array" | "map"; count: number }
  | { type: "string" | "binary"; bytes: Uint8Array }
  | { type: "scalar"; value: Scalar };

function readLength(r: Reader, size: number): number {
  return r.bytes(size).reduce((length, byte) => length * 256 + byte, 0);
}

function readScalar(r: Reader, code: number): Scalar {
  const start = r.at - 1;
  const size = code === 0xc7 && r.byte() === 12 ? 13 : scalarSizes[code - 0xca];
  if (!size) malformed(`the MessagePack code ${code} is not allowed`);
  if (size > 4 && size % 4 === 1) {
    const time = r.copy();
    if (time.byte() !== 0xff) malformed("an extension is not a time");
    if (size > 5 && readLength(time, 4) / (size === 9 ? 4 : 1) >= 1e9) malformed("a time has too many nanoseconds");
  }
  r.skip(size);
  return scalars.decode(r.data.subarray(start, r.at)) as Scalar;
}

function readToken(r: Reader): Token {
  const code = r.byte();
  const sized = (type: "string" | "binary", length: number): Token => ({ type, bytes: r.bytes(length) });
  if (code < 0x80 || code >= 0xe0) return { type: "scalar", value: (code << 24) >> 24 };
  if (code < 0xa0) return { type: code < 0x90 ? "map" : "array", count: code & 15 };
  if (code < 0xc0) return sized("string", code & 31);
  if (code >= 0xdc) return { type: code < 0xde ? "array" : "map", count: readLength(r, 2 << (code & 1)) };
  if (code >= 0xd9) return sized("string", readLength(r, 1 << (code - 0xd9)));
  if (code >= 0xc4 && code <= 0xc6) return sized("binary", readLength(r, 1 << (code - 0xc4)));
  return {
    type: "scalar",
    value: code === 0xc0 ? null : code === 0xc2 || code === 0xc3 ? code === 0xc3 : readScalar(r, code),
  };
}

const mismatch = (found: string, shape: Resolved): never =>
  malformed(`${found} where ${typeof shape === "string" ? shape : Object.keys(shape)[0]} is wanted`);

function convertScalar(value: Scalar, shape: Resolved): unknown {
  const kind = kindOf(shape);
  if (shape === "any") return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (value instanceof Date ? shape === "time" : typeof value === "boolean" && kind === KIND_BOOL) return value;
  if (typeof value === "number" || typeof value === "bigint") {
    const x = Number(value);
    if (kind === KIND_FLOAT64) return x;
    if (kind === KIND_FLOAT32 && Number.isFinite(x) === Number.isFinite(Math.fround(x))) return Math.fround(x);
    if (kind > KIND_BOOL && kind <= KIND_REF && Number.isInteger(x) && fits(kind, value)) {
      return shape === "int64" || shape === "uint64" ? BigInt(value) : x + 0;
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

/** Finds a key's field: by its exact spelling first, and else in any case. */
function fieldOf(fields: readonly StructField[], key: string, likely: number): [index: number, exact: boolean] {
  if (fields[likely]?.[1] === key) return [likely, true];
  const find = (matches: (name: string) => boolean) =>
    fields.findIndex(([, name, , options]) => matches(name) || options?.aliases?.some(matches));
  const exact = find((name) => name === key);
  return exact < 0 ? [find((name) => name.toLowerCase() === key.toLowerCase()), false] : [exact, true];
}

class Unpacker {
  readonly #reader: Reader;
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
    while (map.size < count) {
      const start = r.at;
      const key = this.value(keyShape, depth);
      const compound = typeof key === "object" && key !== null;
      const mark = compound ? r.data.subarray(start, r.at).join() : key;
      if (seen.has(mark)) malformed("a map has a repeated key");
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
    const exactly: boolean[] = [];
    for (let left = count, likely = 0; left; left--) {
      const key = this.#next(depth);
      if (key.type !== "string") return malformed("a field's name is no string");
      const [i, exact] = fieldOf(fields, fromUtf8(key.bytes), likely);
      if (exactly[i] === exact) malformed(`the key ${fields[i][1]} is repeated`);
      if (i < 0 || exactly[i]) {
        this.#skip(depth);
        continue;
      }
      values[i] = this.value(fields[i][2], depth);
      exactly[i] = exact;
      likely = i + 1;
    }
    return Object.fromEntries(
      fields.map(([property, , shape], i) => [property, i in values ? values[i] : zeroOf(shape, this.#spend)]),
    );
  }
}

const anyArray: Resolved = { array: "any" };
const anyMap: Resolved = { key: "any", value: "any" };

/** Decodes exactly one value of a shape. Nil is a zero, and so is a missing key. The result shares no memory. */
export function unpack(shape: Shape, bytes: Uint8Array): unknown {
  const reader = new Reader(bytes);
  const value = new Unpacker(reader).value(shape, 0);
  reader.end();
  return value;
}
