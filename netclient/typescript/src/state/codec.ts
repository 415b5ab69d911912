// The encodings of a field's values, and of a collection's keys and items.

import { malformed } from "../errors.js";
import { unpack } from "../pack/decode.js";
import { checkInteger, pack, refuse } from "../pack/encode.js";
import { directShapes, fits, kindOf, narrowed, type Shape } from "../pack/shape.js";
import {
  KIND_BOOL,
  KIND_FLOAT32,
  KIND_FLOAT64,
  KIND_INT64,
  KIND_NONE,
  KIND_PACKED,
  KIND_QUAT,
  KIND_REF,
  KIND_STRING,
  KIND_UINT64,
  KIND_VEC3,
} from "../wire/protocol.js";
import type { Reader } from "../wire/reader.js";
import type { Writer } from "../wire/writer.js";
import { type Quat, quat, vec3 } from "./geometry.js";

/** A shape with its kind on the wire. */
export interface Codec {
  readonly shape: Shape;
  readonly kind: number;
}

export const codecOf = (shape: Shape): Codec => ({ shape, kind: kindOf(shape) });

/** Reads a value. An integer travels as its difference from `base`. */
export function readValue(r: Reader, { shape, kind }: Codec, base: unknown = 0): unknown {
  switch (kind) {
    case KIND_NONE:
      return null;
    case KIND_INT64:
      return BigInt.asIntN(64, BigInt(base as bigint) + r.bigSvar());
    case KIND_UINT64:
      return BigInt.asUintN(64, BigInt(base as bigint) + r.bigSvar());
    case KIND_REF:
      return narrowed(BigInt.asUintN(64, BigInt(base as bigint) + r.bigSvar()));
    case KIND_FLOAT32:
      return r.f32();
    case KIND_FLOAT64:
      return r.f64();
    case KIND_VEC3:
      return vec3(r.f64(), r.f64(), r.f64());
    case KIND_QUAT:
      return quat(r.f64(), r.f64(), r.f64(), r.f64());
    case KIND_STRING:
      return r.text();
    case KIND_PACKED:
      return unpack(shape, r.bytes());
  }
  const n = Number(base) + r.svar();
  if (!fits(kind, n)) malformed(`${n} does not fit a ${directShapes[kind]}`);
  return kind === KIND_BOOL ? n === 1 : n;
}

/** Returns the numbers of a float, a vector or a quaternion. */
export function componentsOf(kind: number, value: unknown): number[] {
  if (kind < KIND_VEC3) return [value as number];
  const { x, y, z, w } = (value ?? {}) as Quat;
  return kind === KIND_VEC3 ? [x, y, z] : [x, y, z, w];
}

export const hasComponents = (kind: number): boolean => kind >= KIND_FLOAT32 && kind <= KIND_QUAT;

/** Writes a value, with 0 for an integer's base. It throws a TypeError that names a bad one as `path`. */
export function writeValue(out: Writer, { shape, kind }: Codec, value: unknown, path: string): Writer {
  if (kind === KIND_PACKED) return out.bytes(pack(shape, value, path));
  if (kind === KIND_STRING) return out.bytes(typeof value === "string" ? value : refuse(path, value, "a string"));
  if (kind === KIND_BOOL) return out.svar(typeof value === "boolean" ? +value : refuse(path, value, "a boolean"));
  if (kind <= KIND_REF) return out.svar(BigInt.asIntN(64, BigInt(checkInteger(kind, value, path))));
  for (const x of componentsOf(kind, value)) {
    if (typeof x !== "number") refuse(path, value, `a ${directShapes[kind]}`);
    if (kind === KIND_FLOAT32) out.f32(x);
    else out.f64(x);
  }
  return out;
}
