const CHUNK = 1024;

/**
 * An array cut into chunks for the length of many edits. Each then moves one chunk's items, and looks
 * for its place from that of the last.
 */
export class Chunks {
  length: number;
  readonly #target: unknown[];
  readonly #chunks: unknown[][] = [];
  #current = 0;
  /** The index of the current chunk's first item. */
  #start = 0;

  constructor(target: unknown[]) {
    this.#target = target;
    this.length = target.length;
    for (let start = 0; start <= target.length; start += CHUNK) this.#chunks.push(target.slice(start, start + CHUNK));
  }

  /** As an array's, for removing at most one item. */
  splice(index: number, count: number, ...inserted: unknown[]): unknown[] {
    const chunks = this.#chunks;
    while (index < this.#start) this.#start -= chunks[--this.#current].length;
    while (index + count > this.#start + chunks[this.#current].length) this.#start += chunks[this.#current++].length;
    const chunk = chunks[this.#current];
    const removed = chunk.splice(index - this.#start, count, ...inserted);
    if (chunk.length > 2 * CHUNK) chunks.splice(this.#current + 1, 0, chunk.splice(CHUNK));
    this.length += inserted.length - count;
    return removed;
  }

  /** Puts the items back into the array, and returns that. */
  join(): unknown[] {
    this.#target.length = 0;
    for (const chunk of this.#chunks) this.#target.push(...chunk);
    return this.#target;
  }
}
