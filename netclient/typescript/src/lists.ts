/** Removes the items that match from a list, in place, and returns them. Both keep their order. */
export function extract<T>(list: T[], matches: (item: T) => boolean): T[] {
  const taken: T[] = [];
  let kept = 0;
  for (const item of list) {
    if (matches(item)) taken.push(item);
    else list[kept++] = item;
  }
  list.length = kept;
  return taken;
}

export const last = <T>(list: readonly T[]): T => list[list.length - 1];

export const clamp = (x: number, least: number, most: number): number => Math.min(Math.max(x, least), most);

export const ascending = (a: number, b: number): number => a - b;

/** Returns the index of the key that stands at a tick, or 0 if the tick is before them all. */
export function indexAt(keys: readonly { tick: number }[], tick: number): number {
  let low = 0;
  for (let high = keys.length - 1; low < high; ) {
    const middle = (low + high) >> 1;
    if (keys[middle + 1].tick > tick) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Drops the keys that no tick from `oldest` on needs, once they are half of the list. */
export function dropBefore(keys: { tick: number }[], oldest: number): void {
  if (keys.length > 3 && keys[keys.length >> 1].tick <= oldest) keys.splice(0, indexAt(keys, oldest));
}

/** A first-in, first-out list. `Array.shift` takes linear time once an array is long. */
export class Queue<T> {
  #items: (T | undefined)[] = [];
  #head = 0;

  get length(): number {
    return this.#items.length - this.#head;
  }

  at(index: number): T | undefined {
    return this.#items[this.#head + index];
  }

  push(item: T): void {
    this.#items.push(item);
  }

  shift(): T | undefined {
    const item = this.at(0);
    if (this.length) this.#items[this.#head++] = undefined;
    if (this.#head > 32 && this.#head > this.length) {
      this.#items = this.toArray();
      this.#head = 0;
    }
    return item;
  }

  toArray(): T[] {
    return this.#items.slice(this.#head) as T[];
  }
}
