import { CloseError } from "../errors.js";
import { directShapes } from "../pack/shape.js";
import type { FieldInfo, TypeInfo } from "../state/schema.js";
import type { TypeSpec, Welcome } from "../wire/handshake.js";
import {
  ACCESS_OWNER,
  ACCESS_TEAM,
  FIRST_FIELD_SLOT,
  FLAG_HISTORY,
  FLAG_OWNER_WRITES,
  TRANSFORM_SLOT,
} from "../wire/protocol.js";

/** One of the server's types, and the client's of the same name. */
export interface BoundType {
  readonly local: TypeInfo | undefined;
  /** On the server. The client's type may leave that out. */
  readonly ownerMoves: boolean;
  /** By the server's index, the fields that the client has too. An audience of 0 is everybody. */
  readonly fields: readonly ({ info: FieldInfo; audience: number } | undefined)[];
  /** The server's slot for each of the client's, or -1. */
  readonly slots: readonly number[];
}

/** Matches the server's schema to the client's, by name. */
export interface Binding {
  readonly types: readonly BoundType[];
  readonly messages: readonly string[];
  readonly numbers: ReadonlyMap<string, number>;
  readonly inputBytes: number;
  /** The server rewinds, and is told what the client shows. */
  readonly stamps: boolean;
}

export const UNBOUND: Binding = { types: [], messages: [], numbers: new Map(), inputBytes: 0, stamps: false };

export function bind(types: ReadonlyMap<string, TypeInfo>, welcome: Welcome): Binding {
  return {
    types: welcome.types.map((spec) => bindType(spec, types.get(spec.name))),
    messages: welcome.messages,
    numbers: new Map(welcome.messages.map((name, number) => [name, number])),
    inputBytes: welcome.inputBytes,
    stamps: welcome.types.some((spec) => spec.flags & FLAG_HISTORY),
  };
}

const kindNames = [...directShapes, "msgpack", "list", "map", "set"];
const describe = (layout: readonly number[]) =>
  layout.flatMap((kind) => (kind ? (kindNames[kind] ?? kind) : [])).join(" ");

function mismatch(text: string): never {
  throw new CloseError("schema", `${text}: generate the client's types again`);
}

function bindType(spec: TypeSpec, local: TypeInfo | undefined): BoundType {
  const ownerMoves = (spec.flags & FLAG_OWNER_WRITES) !== 0;
  if (local?.ownerMoves && !ownerMoves) mismatch(`the server does not let an owner move a ${spec.name}`);
  const fields: BoundType["fields"][number][] = [];
  const slots = (local?.fields ?? []).map((info) => {
    const i = spec.fields.findIndex(({ name }) => name === info.name);
    if (i < 0) return -1;
    const { layout, flags } = spec.fields[i];
    const name = `${spec.name}.${info.name}`;
    if (layout.join() !== info.layout.join())
      mismatch(`${name} is ${describe(layout)} on the server, not ${describe(info.layout)}`);
    if (info.ownerWrites && !(flags & FLAG_OWNER_WRITES)) mismatch(`the server does not let an owner write ${name}`);
    fields[i] = { info, audience: flags & (ACCESS_OWNER | ACCESS_TEAM) };
    return FIRST_FIELD_SLOT + i;
  });
  return { local, ownerMoves, fields, slots: [TRANSFORM_SLOT, ...slots] };
}

/** Returns the predicted fields of a type that the server has too. */
export const predictedFields = ({ local, slots }: BoundType): FieldInfo[] =>
  local?.fields.filter((field) => field.predicted && slots[FIRST_FIELD_SLOT + field.index] >= 0) ?? [];
