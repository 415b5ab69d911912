import { type Abortable, onAbort } from "./platform.js";

/** Removes a listener. Calling it again does nothing. */
export type Unsubscribe = () => void;

/** Takes what the game's code has thrown. */
export type Report = (error: unknown) => void;

/** Runs the game's code, and reports what it throws, or what its promise rejects with if it is async. */
export function attempt<T>(report: Report, run: () => T): T | undefined {
  try {
    const result = run();
    if (result instanceof Promise) result.catch(report);
    return result;
  } catch (error) {
    report(error);
    return undefined;
  }
}

/** Listeners run in the order added. One that throws stops no other. */
export class Listeners<Args extends unknown[] = []> {
  // Replaced on each change, so that a listener may add and remove others.
  #entries: { listener: ((...args: Args) => void) | undefined }[] = [];

  get size(): number {
    return this.#entries.length;
  }

  add(listener: (...args: Args) => void, options?: Abortable): Unsubscribe {
    const entry: { listener: typeof listener | undefined } = { listener };
    const remove = () => {
      entry.listener = undefined;
      this.#entries = this.#entries.filter((other) => other !== entry);
    };
    this.#entries = [...this.#entries, entry];
    const unwatch = onAbort(options, remove);
    return () => {
      unwatch();
      remove();
    };
  }

  /** Returns an `emit` for those that listen now, and still do by then. */
  current(report: Report): (...args: Args) => void {
    const entries = this.#entries;
    return (...args) => {
      for (const { listener } of entries) attempt(report, () => listener?.(...args));
    };
  }

  emit(report: Report, ...args: Args): void {
    if (this.size) this.current(report)(...args);
  }
}
