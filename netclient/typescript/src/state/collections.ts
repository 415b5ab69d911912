import { malformed, tooLarge } from "../errors.js";
import { same } from "../pack/shape.js";
import {
  EDIT_CLEAR,
  EDIT_INSERT,
  EDIT_REMOVE,
  EDIT_SET,
  KIND_LIST,
  KIND_PACKED,
  KIND_SET,
  MAX_ITEMS,
} from "../wire/protocol.js";
import type { Reader } from "../wire/reader.js";
import { Chunks } from "./chunks.js";
import { readValue } from "./codec.js";
import type { FieldInfo } from "./schema.js";

/** One change of a list, a map or a set. A list's key is the index, and a set's value is its key. */
export type Edit<K, V> =
  | { readonly op: "added"; readonly key: K; readonly value: V }
  | { readonly op: "replaced"; readonly key: K; readonly value: V; readonly old: V }
  | { readonly op: "removed"; readonly key: K; readonly old: V };

/** Takes the edits for the hooks, if there are any. */
export type Journal = Edit<unknown, unknown>[] | undefined;

/** A list, a map or a set. The game reads its `items`, which stay the same array, Map or Set. */
export interface Collection {
  readonly items: unknown;
  apply(edits: Reader, journal: Journal): void;
  clear(journal: Journal): void;
  /** Takes the contents that `edits` give an empty collection. The journal gets only what differs. */
  adopt(edits: Reader | undefined, journal: Journal): void;
}

export const newCollection = (field: FieldInfo): Collection =>
  field.layout[0] === KIND_LIST ? new List(field) : new Table(field);

const tooMany = (): never => tooLarge(`a collection holds at most ${MAX_ITEMS} items`);

/** So many edits of a frame may each move all the items of a list. */
const DIRECT_EDITS = 64;

class List implements Collection {
  readonly items: unknown[] = [];
  readonly #field: FieldInfo;

  constructor(field: FieldInfo) {
    this.#field = field;
  }

  apply(r: Reader, journal: Journal): void {
    let list: unknown[] | Chunks = this.items;
    for (let moves = 0; r.more; ) {
      const op = r.byte();
      if (op === EDIT_CLEAR) {
        if (list instanceof Chunks) list = list.join();
        this.clear(journal);
        moves = 0;
        continue;
      }
      if (op > EDIT_REMOVE) malformed(`a list has no edit ${op}`);
      const places = list.length + (op === EDIT_INSERT ? 1 : 0);
      const key = r.below(places, "a list index");
      if (op !== EDIT_SET && key < places - 1 && ++moves === DIRECT_EDITS) list = new Chunks(this.items);
      if (op === EDIT_REMOVE) {
        const [old] = list.splice(key, 1);
        journal?.push({ op: "removed", key, old });
        continue;
      }
      const value = readValue(r, this.#field.value);
      if (places > MAX_ITEMS) tooMany();
      const [old] = list.splice(key, op === EDIT_SET ? 1 : 0, value);
      journal?.push(op === EDIT_SET ? { op: "replaced", key, value, old } : { op: "added", key, value });
    }
    if (list instanceof Chunks) list.join();
  }

  clear(journal: Journal): void {
    const { items } = this;
    for (let key = items.length - 1; journal && key >= 0; key--) journal.push({ op: "removed", key, old: items[key] });
    items.length = 0;
  }

  /** Leaves alone the items that both start and end with: a shortest script would take more than linear time. */
  adopt(edits: Reader | undefined, journal: Journal): void {
    const fresh = new List(this.#field);
    if (edits) fresh.apply(edits, undefined);
    const [old, now] = [this.items, fresh.items];
    let [oldEnd, nowEnd] = [old.length, now.length];
    for (; oldEnd && nowEnd && same(old[oldEnd - 1], now[nowEnd - 1]); oldEnd--) nowEnd--;
    const both = Math.min(oldEnd, nowEnd);
    for (let key = 0; key < both; key++) {
      if (!same(old[key], now[key])) journal?.push({ op: "replaced", key, value: now[key], old: old[key] });
    }
    for (let key = oldEnd - 1; key >= both; key--) journal?.push({ op: "removed", key, old: old[key] });
    for (let key = both; key < nowEnd; key++) journal?.push({ op: "added", key, value: now[key] });
    old.length = 0;
    for (const item of now) old.push(item);
  }
}

/** A map or a set. */
class Table implements Collection {
  readonly items: Map<unknown, unknown> | Set<unknown>;
  readonly #field: FieldInfo;
  /** A Map tells objects apart by identity, so each struct or array that is a key has one object, by its text. */
  readonly #keys = new Map<string, unknown>();

  constructor(field: FieldInfo) {
    this.#field = field;
    this.items = field.layout[0] === KIND_SET ? new Set() : new Map();
  }

  #own(key: unknown): unknown {
    if (this.#field.key.kind !== KIND_PACKED) return key;
    const text = textOf(key);
    if (!this.#keys.has(text)) this.#keys.set(text, key);
    return this.#keys.get(text);
  }

  #get(key: unknown): unknown {
    return this.items instanceof Map ? this.items.get(key) : key;
  }

  #set(key: unknown, value: unknown, journal: Journal): void {
    const { items } = this;
    const had = items.has(key);
    if (!had && items.size >= MAX_ITEMS) tooMany();
    journal?.push(had ? { op: "replaced", key, value, old: this.#get(key) } : { op: "added", key, value });
    if (items instanceof Map) items.set(key, value);
    else items.add(key);
  }

  #remove(key: unknown, journal: Journal): void {
    const old = this.#get(key);
    if (this.#keys.size) this.#keys.delete(textOf(key));
    if (this.items.delete(key)) journal?.push({ op: "removed", key, old });
  }

  apply(r: Reader, journal: Journal): void {
    while (r.more) {
      const op = r.byte();
      if (op === EDIT_CLEAR) {
        this.clear(journal);
        continue;
      }
      if (op !== EDIT_SET && op !== EDIT_REMOVE) malformed(`a map has no edit ${op}`);
      const key = this.#own(readValue(r, this.#field.key));
      if (op === EDIT_REMOVE) this.#remove(key, journal);
      else this.#set(key, this.items instanceof Map ? readValue(r, this.#field.value) : key, journal);
    }
  }

  clear(journal: Journal): void {
    for (const key of this.items.keys()) this.#remove(key, journal);
  }

  /** Keeps the longest start of the new order that the old one holds in that order. */
  adopt(edits: Reader | undefined, journal: Journal): void {
    const fresh = new Table(this.#field);
    if (edits) fresh.apply(edits, undefined);
    const now = [...fresh.items.entries()];
    let next = 0;
    for (const [key, old] of this.items.entries()) {
      if (next === now.length || !same(now[next][0], key)) {
        this.#remove(key, journal);
        continue;
      }
      const [, value] = now[next++];
      if (!same(old, value)) this.#set(key, value, journal);
    }
    for (const [key, value] of now.slice(next)) this.#set(this.#own(key), value, journal);
  }
}

const textOf = (key: unknown): string =>
  JSON.stringify(key, (_, part: unknown) => (typeof part === "bigint" ? String(part) : part));
