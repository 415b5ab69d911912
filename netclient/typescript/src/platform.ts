// What browsers and Node both provide beyond the language, typed without the DOM's library or Node's.

/** The part of an `AbortSignal` that the client uses. */
export interface AbortSignalLike {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** Options of whatever can be cancelled. */
export interface Abortable {
  readonly signal?: AbortSignalLike | undefined;
}

/** A timer's handle: a number in browsers, and an object in Node. */
export type Timer = number | object;

interface Platform {
  performance: { now(): number };
  setInterval(run: () => void, ms: number): Timer;
  clearInterval(timer: Timer | undefined): void;
  queueMicrotask(run: () => void): void;
  structuredClone<T>(value: T): T;
  TextEncoder: new () => { encode(text: string): Uint8Array };
  TextDecoder: new (label: string, options: { ignoreBOM: boolean }) => { decode(bytes: Uint8Array): string };
  URL: new (url: string, base?: string) => { href: string; protocol: string; hash: string };
  // Only a page has these.
  location?: { href: string; protocol: string };
  addEventListener?(type: "pagehide", listener: () => void): void;
  removeEventListener?(type: "pagehide", listener: () => void): void;
}

export const platform = globalThis as unknown as Platform;

const encoder = new platform.TextEncoder();
const decoder = new platform.TextDecoder("utf-8", { ignoreBOM: true });

export function toUtf8(text: string | Uint8Array): Uint8Array {
  if (typeof text === "string") return encoder.encode(text);
  if (ArrayBuffer.isView(text)) return text;
  throw new TypeError(`a string or a Uint8Array is wanted, not a value of the type ${typeof text}`);
}

export const fromUtf8 = (bytes: Uint8Array): string => decoder.decode(bytes);
export const monotonicNow = (): number => platform.performance.now();

/** Runs `abort` if the signal aborts, now or later. The result stops the watch. */
export function onAbort(options: Abortable | undefined, abort: (reason: unknown) => void): () => void {
  const signal = options?.signal;
  const listener = () => abort(signal?.reason);
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener);
  return () => signal?.removeEventListener("abort", listener);
}

/** Takes the outcome of something that was started. */
export interface Outcome<R> {
  resolve(result: R): void;
  reject(error: unknown): void;
}

/** Returns the promise of what `start` starts. If the signal aborts first, that rejects and `cancel` runs. */
export function abortable<R>(
  options: Abortable | undefined,
  start: (outcome: Outcome<R>) => void,
  cancel?: (outcome: Outcome<R>) => void,
): Promise<R> {
  let unwatch: (() => void) | undefined;
  return new Promise<R>((resolve, reject) => {
    if (options?.signal?.aborted) throw options.signal.reason;
    const settling =
      <T>(settle: (value: T) => void) =>
      (value: T) => {
        unwatch?.();
        settle(value);
      };
    const outcome = { resolve: settling<R>(resolve), reject: settling(reject) };
    unwatch = onAbort(options, (reason) => {
      outcome.reject(reason);
      cancel?.(outcome);
    });
    try {
      start(outcome);
    } catch (error) {
      outcome.reject(error);
    }
  });
}
