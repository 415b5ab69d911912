import { checkInteger, refuse } from "../pack/encode.js";
import { kindOf } from "../pack/shape.js";
import type { InputType } from "../state/schema.js";
import { KIND_BOOL, KIND_FLOAT32, KIND_INT64, KIND_UINT8, KIND_UINT64 } from "../wire/protocol.js";
import { Writer } from "../wire/writer.js";

type Fields = InputType<never>["fields"];

/** An input as both sides' steps get it. */
export type Input = Readonly<Record<string, boolean | number | bigint>>;

/** Writes the layout that a client tells its server. Every integer travels as one of 64 bits. */
export function writeLayout(out: Writer, fields: Fields): Writer {
  out.uvar(fields.length);
  for (const [, path, shape] of fields) {
    const kind = kindOf(shape);
    const asItIs = kind === KIND_BOOL || kind === KIND_FLOAT32;
    out.bytes(path).byte(asItIs ? kind : kind < KIND_UINT8 ? KIND_INT64 : KIND_UINT64);
  }
  return out;
}

/**
 * Returns an input's bytes, and the input that they stand for: what is missing is zero, and floats are
 * rounded to 32 bits. One that is all zero takes no bytes.
 */
export function encodeInput(fields: Fields, sampled: object): [Uint8Array, Input] {
  const values = new Writer();
  let mask = 0n;
  const entries = fields.map(([property, , shape], i) => {
    const [kind, path] = [kindOf(shape), `the input's ${property}`];
    const given = (sampled as Record<string, unknown>)[property] ?? (kind === KIND_BOOL ? false : 0);
    let value: Input[string];
    if (kind === KIND_BOOL) {
      value = typeof given === "boolean" ? given : refuse(path, given, "a boolean");
    } else if (kind === KIND_FLOAT32) {
      value = typeof given === "number" ? Math.fround(given) + 0 : Number.NaN;
      if (!Number.isFinite(value)) refuse(path, given, "a finite float32");
      if (value) values.f32(value);
    } else {
      const n = checkInteger(kind, given, path);
      value = kind === KIND_INT64 || kind === KIND_UINT64 ? BigInt(n) : Number(n) + 0;
      if (value && kind < KIND_UINT8) values.svar(value);
      else if (value) values.uvar(value);
    }
    if (value) mask |= 1n << BigInt(i);
    return [property, value];
  });
  const bytes = mask ? new Writer().uvar(mask).raw(values.finish()) : values;
  return [bytes.finish(), Object.freeze(Object.fromEntries(entries))];
}
