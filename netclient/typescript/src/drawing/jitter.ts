import { ascending, extract } from "../lists.js";

/** The lateness that is too small to count as a stall, and is allowed for anyway. */
export const MARGIN_TICKS = 0.25;
/** The most that a meter learns to wait. */
export const MAX_BUFFER_SECONDS = 0.5;
/** How many periods of about a second a meter remembers. */
const PERIODS = 10;

/** When a frame came, and its transit: that time less its tick, which includes the difference of two clocks. */
interface Arrival {
  readonly at: number;
  readonly transit: number;
}

/** Learns from the arrival of frames how long to wait for them. Its times are in ticks. */
export class JitterMeter {
  latest: Arrival = { at: 0, transit: 0 };
  /** The lateness that is worth waiting for. */
  buffer = 0;

  readonly #second: number;
  /** How many of the worst periods the buffer does not cover. */
  readonly #ignored: number;
  /** The last second's frames that no later one has bettered. A server that stalls stays late for good. */
  readonly #prompt: Arrival[] = [];
  #backlogEnd = 0;
  /** The greatest lateness in each period, oldest first. */
  readonly #peaks: number[] = [];
  #periodEnd = 0;
  #stalled = false;

  constructor(rate: number, smoothness: number) {
    this.#second = rate;
    this.#ignored = Math.round((1 - smoothness) * PERIODS);
  }

  /** The transit of a frame that meets no delay. */
  get base(): number {
    return this.#prompt[0]?.transit ?? 0;
  }

  /** Whether the frames that an outage held up may still be coming. */
  inBacklog(at: number): boolean {
    return at < this.#backlogEnd;
  }

  /** Notes a frame. One that does not follow on from the last says nothing about jitter, nor does a backlog. */
  add(arrival: Arrival, follows: boolean): void {
    const { at, transit } = arrival;
    const outage = transit > this.latest.transit + this.#second;
    if (follows && (outage || (this.inBacklog(at) && transit < this.base - MARGIN_TICKS))) {
      this.#backlogEnd = at + this.#second;
    }
    extract(this.#prompt, (other) => other.at < at - this.#second || other.transit >= transit);
    this.#prompt.push(arrival);
    this.latest = arrival;
    if (follows && !this.inBacklog(at)) this.#learn(at, transit - this.base);
  }

  #learn(at: number, lateness: number): void {
    const peaks = this.#peaks;
    if (at >= this.#periodEnd) {
      if (peaks.push(0) > PERIODS) peaks.shift();
      this.#periodEnd = at + this.#second;
      this.#stalled = false;
    }
    if (lateness > this.buffer + MARGIN_TICKS && !this.#stalled) {
      // One period takes in all the frames that a stall has held up, so that it counts once.
      this.#periodEnd = at + this.#second;
      this.#stalled = true;
    }
    peaks.push(Math.max(peaks.pop() ?? 0, lateness));
    const covered = [...peaks].sort(ascending)[Math.max(peaks.length - 1 - this.#ignored, 0)];
    this.buffer = Math.min(covered, MAX_BUFFER_SECONDS * this.#second);
  }
}
