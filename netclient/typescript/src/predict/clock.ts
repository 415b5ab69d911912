import { malformed } from "../errors.js";
import { ascending, clamp, last } from "../lists.js";
import type { InputAck } from "../wire/frame.js";

// The clock runs within these speeds, and would take EASE_SECONDS to reach its target.
const MIN_SPEED = 0.5;
const MAX_SPEED = 1.25;
const EASE_SECONDS = 0.5;
// It goes by the acknowledgements of the last MEMORY_SECONDS, or the last MAX_SAMPLES.
const MEMORY_SECONDS = 2;
const MAX_SAMPLES = 128;
/** The share of inputs that it allows to be late. */
const LATE_SHARE = 1 / 30;
/** How many inputs a client makes without an acknowledgement. */
const MAX_AHEAD_SECONDS = 2;

/**
 * Says when a client makes its inputs: one a tick, a little sooner or later so that they reach the
 * server just in time. Its times are in ticks.
 *
 * The server's slack answers a change of speed only a round trip later. So each sample has taken off it
 * the lead that its input was made with, which leaves a measure of the link alone.
 */
export class InputClock {
  /** How much of the latest input's tick has passed, from 0 to 1. */
  phase = 0;
  readonly #rate: number;
  /** What steering has gained on local time. */
  #lead = 0;
  /** That of the last input consumed, and of each one since. */
  readonly #leads = [0];
  /** How many more inputs must be consumed before slack says anything of the link. */
  #unsure = 0;
  /** How many inputs the server needs for its next tick. */
  #owed = 0;
  #samples: number[] = [];
  #target = 0;
  /** The server has not waited, so a long pause needs no inputs. */
  #jump = false;

  constructor(rate: number) {
    this.#rate = rate;
  }

  get #pending(): number {
    return this.#leads.length - 1;
  }

  /** Makes an input due at once, after a time with nothing to predict. */
  start(): void {
    this.phase = 1;
    this.#forget();
  }

  #forget(): void {
    this.#samples = [];
    this.#target = this.#lead;
    this.#unsure = this.#pending + 1;
  }

  acknowledge({ consumed, disturbed, slack }: InputAck): void {
    if (consumed > this.#pending) malformed(`the server has consumed ${consumed} inputs, of ${this.#pending}`);
    this.#leads.splice(0, consumed);
    this.#unsure = Math.max(0, this.#unsure - consumed);
    this.#owed = 1 - Math.min(slack, 0);
    if (disturbed) {
      this.#jump = true;
      this.#forget();
    }
    if (!this.#unsure) this.#aim(slack - this.#leads[clamp(slack, 0, this.#pending)]);
  }

  /** Finds the least lead that has few inputs late, and none waiting for over 0.1 s. */
  #aim(sample: number): void {
    if (this.#samples.push(sample) > Math.min(MEMORY_SECONDS * this.#rate, MAX_SAMPLES)) this.#samples.shift();
    const sorted = [...this.#samples].sort(ascending);
    const standing = Math.max(1, Math.floor(this.#rate / 10));
    this.#target = Math.min(-sorted[Math.floor(LATE_SHARE * sorted.length)], standing - last(sorted));
  }

  /** Lets time pass, and returns how many inputs to make now: never fewer than the server's next tick needs. */
  advance(ticks: number): number {
    const elapsed = this.#jump ? Math.min(ticks, 1) : ticks;
    this.#jump = false;
    const speed = 1 + (this.#target - this.#lead) / Math.max(EASE_SECONDS * this.#rate, elapsed, 2);
    const needed = this.#owed - this.#pending - (this.phase + elapsed);
    const gain = Math.max(elapsed * (clamp(speed, MIN_SPEED, MAX_SPEED) - 1), needed);
    const room = MAX_AHEAD_SECONDS * this.#rate - this.#pending;
    const phase = this.phase + (elapsed + gain);
    const inputs = Math.min(room, Math.floor(phase + 1e-9)); // whole ticks must not be lost to rounding
    if (phase >= room + 1) {
      this.phase = 1;
    } else {
      this.phase = Math.max(0, phase - inputs);
      this.#lead += gain;
    }
    for (let i = 0; i < inputs; i++) this.#leads.push(this.#lead);
    return inputs;
  }
}
