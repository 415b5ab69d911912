// What generated code calls to describe a game's types.

import { refuse } from "../pack/encode.js";
import type { Shape } from "../pack/shape.js";
import { KIND_LIST, KIND_MAP, KIND_NONE, KIND_SET } from "../wire/protocol.js";
import { type Codec, codecOf } from "./codec.js";
import { entityOf, Identity } from "./identity.js";

declare const carries: unique symbol;

/** A reference to an object: its netId, or 0 for none. `Client.get` resolves it. */
export type Ref<T extends Identity = Identity> = number & { readonly [carries]?: T };

/** The class of a replicated type, or `Identity` for all of them. */
export type ObjectType<T extends Identity = Identity> = abstract new (...args: never) => T;

/** A registered message whose body is a `T`. */
export interface MessageType<T> {
  readonly name: string;
  readonly shape: Shape;
  readonly unreliable: boolean;
  readonly [carries]?: (body: T) => T;
}

/** The replicated types that a client knows. */
export interface Schema {
  readonly types: readonly ObjectType[];
}

/** A synced field. It is a map if it has a key and a value, and a set if it has only a key. */
export interface FieldDefinition {
  /** As the server has it. */
  readonly name: string;
  readonly list?: boolean;
  readonly key?: Shape;
  readonly value?: Shape;
  readonly ownerWrites?: boolean;
  readonly predicted?: boolean;
  readonly interpolated?: boolean;
}

export interface FieldInfo extends Omit<FieldDefinition, "key" | "value"> {
  readonly index: number;
  readonly property: string;
  readonly key: Codec;
  readonly value: Codec;
  readonly layout: readonly number[];
  readonly isCollection: boolean;
}

export interface TypeInfo {
  readonly name: string;
  readonly ownerMoves: boolean;
  readonly fields: readonly FieldInfo[];
  readonly class: new (...args: ConstructorParameters<typeof Identity>) => Identity;
}

const infos = new WeakMap<ObjectType, TypeInfo>();

export function infoOf(type: ObjectType): TypeInfo {
  return infos.get(type) ?? refuse("the type", type?.name ?? type, "a generated object type");
}

export function checkMessage<T>(type: MessageType<T>, what: string): void {
  if (!type?.shape) refuse(what, type?.name ?? type, "a generated message type");
}

function fieldInfo([property, definition]: [string, FieldDefinition], index: number): FieldInfo {
  const [key, value] = [codecOf(definition.key ?? "none"), codecOf(definition.value ?? "none")];
  const container = definition.list ? KIND_LIST : key.kind && (value.kind ? KIND_MAP : KIND_SET);
  const layout = container ? [container, key.kind, value.kind] : [value.kind, KIND_NONE, KIND_NONE];
  return { ...definition, index, property, key, value, layout, isCollection: container > 0 };
}

/** Makes the class of a replicated type. `fields` go by property, in the order of their hooks. */
export function defineType<T extends Identity>(
  name: string,
  definition: { readonly ownerMoves?: boolean; readonly fields: Readonly<Record<string, FieldDefinition>> },
): ObjectType<T> {
  const type = Object.defineProperty(class extends Identity {}, "name", { value: name });
  const fields = Object.entries(definition.fields).map(fieldInfo);
  for (const field of fields) {
    Object.defineProperty(type.prototype, field.property, {
      enumerable: true,
      get(this: Identity) {
        return entityOf(this).fields.values[field.index];
      },
      set(this: Identity, value: unknown) {
        entityOf(this).fields.write(field, value);
      },
    });
  }
  infos.set(type, { name, ownerMoves: definition.ownerMoves ?? false, fields, class: type });
  return type as ObjectType as ObjectType<T>;
}

/** Describes a message. */
export function defineMessage<T>(
  name: string,
  shape: Shape,
  options?: { readonly unreliable?: boolean },
): MessageType<T> {
  return { name, shape, unreliable: options?.unreliable ?? false };
}

/** The input of a predicted type, as an `I`. Each field has a property, its path in Go, and a scalar shape. */
export interface InputType<I> {
  readonly fields: readonly (readonly [property: string, path: string, shape: Shape])[];
  readonly [carries]?: (input: I) => I;
}
