// The suite's notation of values, by the shapes in the schema's JSON.

import { fromHex, toHex } from "../support/links.js";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

export interface Shape {
  kind: string;
  struct?: string;
  key?: Shape;
  elem?: Shape;
}

export interface Field {
  name: string;
  ident: string;
  container?: "var" | "list" | "map" | "set";
  key?: Shape;
  value?: Shape;
  interpolated?: boolean;
}

export interface Model {
  types: { name: string; ident: string; fields: Field[] }[];
  messages: { name: string; ident: string; body: Shape }[];
  structs: { ident: string; fields: Field[] }[];
}

export const propertyOf = ({ ident }: Field): string => ident[0].toLowerCase() + ident.slice(1);

export function shapeOf({ container, key, value }: Field): Shape {
  if (container === "list" || container === "set") return { kind: "array", elem: (value ?? key) as Shape };
  return container === "map" ? { kind: "map", key: key as Shape, elem: value as Shape } : (value as Shape);
}

const float = (x: number): Json => (Object.is(x, -0) ? "-0" : Number.isFinite(x) ? x : String(x));
const axesOf = (kind: string) => [..."xyzw".slice(0, kind === "vec3" ? 3 : 4)];

export class Notation {
  readonly #model: Model;

  constructor(model: Model) {
    this.#model = model;
  }

  #fields({ struct }: Shape): Field[] {
    return this.#model.structs.find(({ ident }) => ident === struct)?.fields ?? [];
  }

  write(shape: Shape | undefined, value: unknown): Json {
    const object = value as Record<string, unknown>;
    if (value === null || value === undefined) return null;
    switch (shape?.kind) {
      case "int64":
      case "uint64":
        return typeof value === "bigint" ? String(value) : "no bigint";
      case "ref":
      case "float32":
      case "float64":
        return float(Number(value));
      case "vec3":
      case "quat":
        return axesOf(shape.kind).map((axis) => float(object[axis] as number));
      case "bytes":
        return toHex(value as Uint8Array);
      case "time":
        return (value as Date).getTime();
      case "struct":
        return Object.fromEntries(this.#fields(shape).map((f) => [f.name, this.write(f.value, object[propertyOf(f)])]));
      case "array":
        return [...(value as Iterable<unknown>)].map((item) => this.write(shape.elem, item));
      case "map":
        return (value instanceof Map ? [...value] : Object.entries(object)).map(([key, item]) => [
          this.write(shape.key, key),
          this.write(shape.elem, item),
        ]);
      case "optional":
        return this.write(shape.elem, value);
    }
    return value as Json;
  }

  read(shape: Shape | undefined, json: Json): unknown {
    const [list, object] = [json as Json[], json as Record<string, Json>];
    if (json === null) return null;
    switch (shape?.kind) {
      case "int64":
      case "uint64":
        return BigInt(json as string);
      case "float32":
      case "float64":
        return Number(json);
      case "vec3":
      case "quat":
        return Object.fromEntries(axesOf(shape.kind).map((axis, i) => [axis, Number(list[i])]));
      case "bytes":
        return fromHex(json as string);
      case "time":
        return new Date(json as number);
      case "struct":
        return Object.fromEntries(
          this.#fields(shape).map((f) => [propertyOf(f), this.read(f.value, object[f.name] ?? null)]),
        );
      case "array":
        return list.map((item) => this.read(shape.elem, item));
      case "map": {
        const entries = (json as Json[][]).map(
          ([key, item]) => [this.read(shape.key, key), this.read(shape.elem, item)] as const,
        );
        return shape.key?.kind === "string" ? Object.fromEntries(entries) : new Map(entries);
      }
      case "optional":
        return this.read(shape.elem, json);
    }
    return json;
  }
}

/** The close reasons, by their numbers. */
export const reasons = [
  "unknown",
  "closed",
  "shutdown",
  "kicked",
  "refused",
  "full",
  "version",
  "schema",
  "timeout",
  "tooSlow",
  "protocol",
  "tooLarge",
  "tooFrequent",
  "internal",
  "network",
  "takenOver",
  "transferred",
] as const;
