import { extract } from "../lists.js";

// Past any of these bounds the oldest calls are lost, as unreliable ones may be.
const EARLY_WAIT = 1000; // long enough for a lost frame to be sent again several times
const EARLY_COUNT = 4096;
const EARLY_BYTES = 1 << 20;

export interface EarlyCall {
  /** The netId that it waits for, or 0 for the welcome. */
  readonly target: number;
  readonly payload: Uint8Array;
  readonly arrived: number;
}

/**
 * Holds the unreliable calls that have overtaken the welcome, or their object's spawn. A call that is
 * late, and whose object has gone, looks the same, and waits here until it expires.
 */
export class EarlyCalls {
  readonly #waiting: EarlyCall[] = [];
  #bytes = 0;

  hold(call: EarlyCall): void {
    this.#waiting.push(call);
    this.#bytes += call.payload.length;
    while (this.#waiting.length > EARLY_COUNT || this.#bytes > EARLY_BYTES) this.#dropOldest();
  }

  expire(now: number): void {
    while (this.#waiting.length && now - this.#waiting[0].arrived > EARLY_WAIT) this.#dropOldest();
  }

  #dropOldest(): void {
    this.#bytes -= this.#waiting.shift()?.payload.length ?? 0;
  }

  /** Removes and returns the calls whose target is there. */
  take(there: (target: number) => boolean): EarlyCall[] {
    const taken = extract(this.#waiting, (call) => there(call.target));
    for (const call of taken) this.#bytes -= call.payload.length;
    return taken;
  }
}
