// @msgpack/msgpack writes the scalars. Arrays and maps go by their shapes, since it has only strings for
// keys, and one size for all floats. A value gets the bytes that Go would give it.

import { Encoder } from "@msgpack/msgpack";
import { toUtf8 } from "../platform.js";
import { KIND_FLOAT32, KIND_FLOAT64, KIND_INT64, KIND_REF, KIND_UINT64 } from "../wire/protocol.js";
import { Writer } from "../wire/writer.js";
import { MAX_DEPTH } from "./decode.js";
import { directShapes, fits, kindOf, resolve, type Shape, same, zeroOf } from "./shape.js";

const scalars = new Encoder({ useBigInt64: true, initialBufferSize: 64 });
const float32s = new Encoder({ forceIntegerToFloat: true, forceFloat32: true, initialBufferSize: 8 });
const float64s = new Encoder({ forceIntegerToFloat: true, initialBufferSize: 16 });

export function refuse(path: string, value: unknown, wanted: string): never {
  const shown =
    typeof value === "string"
      ? JSON.stringify(value)
      : typeof value === "object" && value
        ? "an object"
        : String(value);
  throw new TypeError(`${path} is ${shown}, and must be ${wanted}`);
}

/** Returns a value for an integer of a kind, or throws. A 64-bit one may also be a number that is exact. */
export function checkInteger(kind: number, value: unknown, path: string): number | bigint {
  const whole = typeof value === "bigint" || Number.isSafeInteger(value);
  return whole && fits(kind, value as number)
    ? (value as number | bigint)
    : refuse(path, value, `a whole ${directShapes[kind]}`);
}

function writeHeader(out: Writer, isMap: boolean, count: number): void {
  if (count < 16) out.byte((isMap ? 0x80 : 0x90) | count);
  else if (count < 65536)
    out
      .byte(isMap ? 0xde : 0xdc)
      .byte(count >> 8)
      .byte(count);
  else
    out
      .byte(isMap ? 0xdf : 0xdd)
      .byte(count >> 24)
      .byte(count >> 16)
      .byte(count >> 8)
      .byte(count);
}

function encodeScalar(shape: Extract<Shape, string>, value: unknown, path: string): Uint8Array {
  const kind = kindOf(shape);
  if (kind === KIND_FLOAT32 || kind === KIND_FLOAT64) {
    const overflows = kind === KIND_FLOAT32 && Number.isFinite(value) && !Number.isFinite(Math.fround(value as number));
    if (typeof value !== "number" || overflows) refuse(path, value, `a ${shape}`);
    return (kind === KIND_FLOAT32 ? float32s : float64s).encodeSharedRef(value);
  }
  if (shape !== "bool" && kind <= KIND_REF) {
    const n = checkInteger(kind, value, path);
    return scalars.encodeSharedRef(n >= -(2 ** 31) && n < 2 ** 32 ? Number(n) : BigInt(n));
  }
  const valid =
    shape === "bytes"
      ? value instanceof Uint8Array
      : shape === "time"
        ? value instanceof Date && !Number.isNaN(+value)
        : typeof value === (shape === "bool" ? "boolean" : "string");
  if (!valid) refuse(path, value, `of the type ${shape}`);
  // UTF-8 has no half of a surrogate pair, which cutting a string can leave.
  if (typeof value === "string")
    return scalars.encodeSharedRef(shape === "text" ? toUtf8(value) : value.replace(/\p{Cs}/gu, "\ufffd"));
  return scalars.encodeSharedRef(value);
}

function shapeOfAny(value: unknown): Shape {
  if (typeof value === "boolean") return "bool";
  if (typeof value === "string") return "string";
  if (typeof value === "number") return Number.isSafeInteger(value) ? "int64" : "float64";
  if (typeof value === "bigint") return directShapes[value < 0n ? KIND_INT64 : KIND_UINT64];
  if (value instanceof Uint8Array) return "bytes";
  if (value instanceof Date) return "time";
  return Array.isArray(value)
    ? { array: "any" }
    : value instanceof Map
      ? { key: "any", value: "any" }
      : { record: "any" };
}

function compareBytes(a: Uint8Array, b: Uint8Array): number {
  const i = a.findIndex((byte, at) => byte !== b[at]);
  return i < 0 ? a.length - b.length : a[i] - (b[i] ?? -1);
}

/** `nullable` says that nil would stand for null here, and not for the shape's zero value. */
function write(out: Writer, shape: Shape, given: unknown, path: string, depth: number, nullable = false): Writer {
  const s = resolve(shape);
  const value = given ?? zeroOf(s);
  // The Go type may marshal itself, and refuse to be read from no bytes.
  const empty = !nullable && (s === "text" || s === "bytes") && same(value, zeroOf(s));
  if (value === null || empty) return out.byte(0xc0);
  if (s === "any") return write(out, shapeOfAny(value), value, path, depth, true);
  if (typeof s === "string") return out.raw(encodeScalar(s, value, path));
  if ("optional" in s) return write(out, s.optional, value, path, depth, true);
  if ("fixedBytes" in s) {
    if ((value as Uint8Array).length !== s.fixedBytes) refuse(path, value, `${s.fixedBytes} bytes`);
    return write(out, "bytes", value, path, depth);
  }
  if (depth === MAX_DEPTH) throw new TypeError(`${path.slice(0, 80)} is cyclic, or nested too deeply`);
  if ("array" in s) {
    if (!Array.isArray(value) || value.length > (s.length ?? value.length)) {
      refuse(path, value, `an array${s.length === undefined ? "" : ` of ${s.length}`}`);
    }
    writeHeader(out, false, value.length);
    for (const [i, item] of value.entries()) write(out, s.array, item, `${path}[${i}]`, depth + 1);
    return out;
  }
  if (typeof value !== "object" || Array.isArray(value) || value instanceof Map !== "key" in s) {
    refuse(path, value, "key" in s ? "a Map" : "a plain object");
  }
  if ("struct" in s) {
    const object = value as Record<string, unknown>;
    const fields = s.struct.filter(
      ([property, , inner, options]) => !options?.omitEmpty || !same(object[property] ?? zeroOf(inner), zeroOf(inner)),
    );
    writeHeader(out, true, fields.length);
    for (const [property, key, inner] of fields) {
      write(out.raw(scalars.encodeSharedRef(key)), inner, object[property], `${path}.${property}`, depth + 1);
    }
    return out;
  }
  const [keyShape, valueShape] = "key" in s ? [s.key, s.value] : (["string", s.record] as const);
  const entries = (value instanceof Map ? [...value] : Object.entries(value))
    .map(([key, item]) => ({ key: write(new Writer(), keyShape, key, `a key of ${path}`, depth + 1).finish(), item }))
    .sort((a, b) => compareBytes(a.key, b.key));
  writeHeader(out, true, entries.length);
  for (const [i, { key, item }] of entries.entries()) {
    if (i && !compareBytes(key, entries[i - 1].key)) throw new TypeError(`${path} has two equal keys`);
    write(out.raw(key), valueShape, item, `a value of ${path}`, depth + 1);
  }
  return out;
}

/** Encodes a value of a shape. What is missing is zero. It throws a TypeError that names a bad part from `path` on. */
export function pack(shape: Shape, value: unknown, path: string): Uint8Array {
  return write(new Writer(), shape, value, path, 0).finish();
}
