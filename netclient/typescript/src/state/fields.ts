import { Listeners, type Unsubscribe } from "../listeners.js";
import { same, zeroOf } from "../pack/shape.js";
import { type Abortable, platform } from "../platform.js";
import { FIRST_FIELD_SLOT } from "../wire/protocol.js";
import { Reader } from "../wire/reader.js";
import { Writer } from "../wire/writer.js";
import { readValue, writeValue } from "./codec.js";
import { type Collection, type Journal, newCollection } from "./collections.js";
import type { Entity } from "./entity.js";
import type { FieldInfo } from "./schema.js";

/** Who gives a field its value, if not the server. */
type Driver = "owner" | "step" | undefined;

/** An entity's synced fields. The lists go by the client's index. */
export class Fields {
  /** What the game reads. */
  readonly values: unknown[];
  /** What the server last sent. A collection's is the Collection. */
  readonly sent: unknown[];
  readonly #entity: Entity;
  readonly #drivers: Driver[] = [];
  readonly #hooks: (Listeners<unknown[]> | undefined)[] = [];

  constructor(entity: Entity, fields: readonly FieldInfo[]) {
    this.#entity = entity;
    this.sent = fields.map((field) => (field.isCollection ? newCollection(field) : zeroOf(field.value.shape)));
    this.values = this.sent.map((sent, i) => (fields[i].isCollection ? (sent as Collection).items : sent));
  }

  addHook(field: FieldInfo, hook: (...args: unknown[]) => void, options: Abortable | undefined): Unsubscribe {
    const hooks = this.#hooks[field.index] ?? new Listeners();
    this.#hooks[field.index] = hooks;
    return hooks.add(hook, options);
  }

  #notify({ index }: FieldInfo, calls: unknown[][]): void {
    const entity = this.#entity;
    const emit = this.#hooks[index]?.current(entity.world.report);
    entity.world.hook(entity, index, () => {
      for (const args of calls) if (!entity.detached) emit?.(...args);
    });
  }

  /** Tells a field's hooks of a change, if it is one. */
  announce(field: FieldInfo, old: unknown, now = this.values[field.index]): void {
    if (this.#hooks[field.index]?.size && !same(old, now)) this.#notify(field, [[now, old]]);
  }

  #edit(field: FieldInfo, change: (collection: Collection, journal: Journal) => void): void {
    const journal: Journal = this.#hooks[field.index]?.size ? [] : undefined;
    change(this.sent[field.index] as Collection, journal);
    if (journal?.length)
      this.#notify(
        field,
        journal.map((edit) => [edit]),
      );
  }

  #receive(field: FieldInfo, now: unknown): void {
    const i = field.index;
    const old = this.sent[i];
    this.sent[i] = now;
    if (!this.#drivers[i]) this.values[i] = now;
    if (this.#drivers[i] !== "step") this.announce(field, old, now);
  }

  /** Applies the server's change. */
  apply(field: FieldInfo, r: Reader): void {
    if (field.isCollection) this.#edit(field, (collection, journal) => collection.apply(r.part(), journal));
    else this.#receive(field, readValue(r, field.value, this.sent[field.index]));
  }

  /** Takes what a change from zero says, or zero. Hooks hear only of what differs. */
  adopt(field: FieldInfo, r: Reader | undefined): void {
    if (field.isCollection) this.#edit(field, (collection, journal) => collection.adopt(r?.part(), journal));
    else this.#receive(field, r ? readValue(r, field.value) : zeroOf(field.value.shape));
  }

  /** Makes a field zero that the client no longer gets. */
  forget(field: FieldInfo): void {
    if (field.isCollection) this.#edit(field, (collection, journal) => collection.clear(journal));
    else this.adopt(field, undefined);
  }

  /** Returns a field to the server's value, and says who gives it its next. With `announce`, hooks hear of that. */
  revert(field: FieldInfo, driver: Driver, announce: boolean): void {
    const old = this.values[field.index];
    this.#drivers[field.index] = driver;
    this.load(field, this.sent[field.index]);
    if (announce) this.announce(field, old);
  }

  /** Sets a value without a word to anybody. The game gets a copy, so that it cannot change the original in place. */
  load(field: FieldInfo, value: unknown): void {
    this.values[field.index] = this.copyOf(field, value);
  }

  copyOf(field: FieldInfo, value = this.values[field.index]): unknown {
    return typeof value === "object" ? platform.structuredClone(value) : value;
  }

  encode(field: FieldInfo, value = this.values[field.index]): Uint8Array {
    return writeValue(new Writer(), field.value, value, `${this.#entity.type?.name}.${field.property}`).finish();
  }

  /** Returns a value as the server would get it: checked, copied, and rounded to its type. */
  #travelled(field: FieldInfo, value: unknown): unknown {
    return readValue(new Reader(this.encode(field, value ?? null)), field.value);
  }

  /** The game's write. */
  write(field: FieldInfo, given: unknown): void {
    const entity = this.#entity;
    const driver = this.#drivers[field.index];
    const stepping = entity.world.stepping === entity;
    if (field.isCollection || !(entity.detached || driver === "owner" || (driver === "step" && stepping))) {
      const fix =
        driver || stepping
          ? 'tag it sync:"predicted" and write it in the step'
          : 'own the object and tag it sync:"client"';
      throw new TypeError(
        `${entity.type?.name}.${field.property} was written without authority: ${fix}, or send a command`,
      );
    }
    const value = this.#travelled(field, given);
    // The game may have changed the old value in place, and be writing it back.
    const inPlace = typeof given === "object" && given === this.values[field.index];
    const differs = inPlace || !same(value, this.values[field.index]);
    this.values[field.index] = value;
    if (differs && driver === "owner" && !entity.detached) entity.world.written(entity, FIRST_FIELD_SLOT + field.index);
  }
}
