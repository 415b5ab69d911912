import { KIND_PACKED, KIND_REF, KIND_UINT8 } from "../wire/protocol.js";

/** The values that a field can hold without MessagePack, by their kinds on the wire. */
export const directShapes = [
  "none",
  "bool",
  "int8",
  "int16",
  "int32",
  "int64",
  "uint8",
  "uint16",
  "uint32",
  "uint64",
  "ref",
  "float32",
  "float64",
  "vec3",
  "quat",
  "string",
] as const;

/** A struct's field: its property in TypeScript, its key in MessagePack, and its shape. */
export type StructField = readonly [
  property: string,
  key: string,
  shape: Shape,
  options?: { readonly omitEmpty?: boolean; readonly aliases?: readonly string[] },
];

/** How a value travels. The generator writes these. A function stands for a struct, which may contain itself. */
export type Shape =
  | (typeof directShapes)[number]
  | "bytes"
  /** A string that Go writes as a binary. */
  | "text"
  | "time"
  | "any"
  | { readonly fixedBytes: number }
  | { readonly array: Shape; readonly length?: number }
  /** A Map. */
  | { readonly key: Shape; readonly value: Shape }
  /** An object with any strings for keys. */
  | { readonly record: Shape }
  /** Null, or the value. */
  | { readonly optional: Shape }
  | { readonly struct: readonly StructField[] }
  /** A field that travels as MessagePack although its shape has a kind of its own. */
  | { readonly packed: Shape }
  | (() => Shape);

export function kindOf(shape: Shape): number {
  const kind = (directShapes as readonly Shape[]).indexOf(shape);
  return kind < 0 ? KIND_PACKED : kind;
}

const axes = (names: string): Shape => ({ struct: [...names].map((name) => [name.toLowerCase(), name, "float64"]) });
const vec3 = axes("XYZ");
const quat = axes("XYZW");

export type Resolved = Exclude<Shape, (() => Shape) | { packed: Shape } | "vec3" | "quat">;

/** Returns a shape as MessagePack has it. */
export function resolve(shape: Shape): Resolved {
  if (typeof shape === "function") return resolve(shape());
  if (typeof shape === "object") return "packed" in shape ? resolve(shape.packed) : shape;
  return shape === "vec3" ? resolve(vec3) : shape === "quat" ? resolve(quat) : shape;
}

/** The least and the greatest value of each kind of integer. */
const ranges = directShapes.slice(0, KIND_REF + 1).map((_, kind): [bigint, bigint] => {
  if (kind < 2) return [0n, 1n];
  const count = 2n ** BigInt(kind === KIND_REF ? 64 : 8 << ((kind - 2) & 3));
  return kind < KIND_UINT8 ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
});

export function fits(kind: number, n: number | bigint): boolean {
  const [least, greatest] = ranges[kind];
  return n >= least && n <= greatest;
}

/**
 * Returns an integer as a number if that is exact. Every netId is, but a server may pass on any reference
 * that another client has made up, and that must not end this one's connection.
 */
export const narrowed = (n: number | bigint): number | bigint => (Number.isSafeInteger(Number(n)) ? Number(n) + 0 : n);

/** Go's zero `time.Time`: the start of the year 1. */
export const ZERO_TIME = -62_135_596_800_000;

/** Returns a new zero value. `spend` hears of the slots of memory that it takes, before they are made. */
export function zeroOf(shape: Shape, spend?: (slots: number) => void): unknown {
  const s = resolve(shape);
  if (typeof s === "string") {
    if (s === "bool") return false;
    if (s === "string" || s === "text") return "";
    if (s === "int64" || s === "uint64") return 0n;
    if (s === "bytes") return new Uint8Array();
    if (s === "time") return new Date(ZERO_TIME);
    return s === "any" || s === "none" ? null : 0;
  }
  if ("optional" in s) return null;
  if ("record" in s) return {};
  if ("key" in s) return new Map();
  spend?.("struct" in s ? s.struct.length : "array" in s ? (s.length ?? 0) : s.fixedBytes / 8);
  if ("struct" in s) return Object.fromEntries(s.struct.map(([property, , inner]) => [property, zeroOf(inner, spend)]));
  return "array" in s
    ? Array.from({ length: s.length ?? 0 }, () => zeroOf(s.array, spend))
    : new Uint8Array(s.fixedBytes);
}

/** Compares two decoded values. Numbers go by their bits, so NaN equals itself. */
export function same(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return Object.is(a, b);
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (a instanceof Date) return Object.is(+a, +b);
  if (a instanceof Map) return same([...a], [...(b as typeof a)]);
  if (Array.isArray(a) || a instanceof Uint8Array) {
    const other = b as ArrayLike<unknown>;
    return a.length === other.length && a.every((item, i) => same(item, other[i]));
  }
  const entries = Object.entries(a);
  return (
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => same(value, (b as Record<string, unknown>)[key]))
  );
}
