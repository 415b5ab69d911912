import { clamp, extract } from "../lists.js";
import { JitterMeter, MARGIN_TICKS, MAX_BUFFER_SECONDS } from "./jitter.js";

/** The settings of `Client.interpolated`. Times are in milliseconds. */
export interface Interpolation {
  /**
   * Trades delay for fewer hitches. Drawing waits long enough to have been smooth in this share of the
   * last ten seconds. The default, 0.9, ignores the worst second. At 1 it waits for the worst.
   */
  readonly smoothness?: number;
  /** The least delay, up to 10 s. It hides stalls that come without warning. The default is none. */
  readonly minDelay?: number;
  /** The most delay, as long as frames arrive in time for it. By default it is 0.5 s above the link's least. */
  readonly maxDelay?: number;
  /** How long objects keep their last velocity when frames run out, up to 1 s. The default is none. */
  readonly extrapolation?: number;
}

/** Drawing trails a frame's arrival by a tick, to have both ends of a step, and by a margin. */
const TRAIL_TICKS = 1 + MARGIN_TICKS;
/** How far the server's time may pass the latest frame: the server may have stalled. */
const MAX_LEAD_SECONDS = 1;
// Drawing eases towards its target. It slows more sharply than it speeds up, since the alternative is to stop.
const MIN_SPEED = 0.5;
const MAX_SPEED = 1.25;
const SLOW_DOWN_TICKS = 2;
const SPEED_UP_SECONDS = 0.25;
/** How far behind its target drawing jumps, and does not speed up. */
const JUMP_SECONDS = 0.25;
/** In ticks a tick. It lets the buffer shrink slowly enough for drawing to keep up. */
const SHRINK_RATE = 0.15;
/** How long a guess takes to fade, once there are frames again. */
export const BLEND_SECONDS = 0.2;

/** A spell of extrapolation that a frame has ended: the tick that it went on from, and the moment drawn by then. */
interface Guess {
  readonly from: number;
  readonly ended: number;
}

/** Relates the server's ticks to local time, and says which moment to draw. Its times are in ticks. */
export class Clock {
  readonly rate: number;
  /** A tick in whole nanoseconds, as the server counts it. */
  readonly nanoseconds: number;
  /** A tick, and the server's estimate of the round trip, in milliseconds. */
  readonly dt: number;
  rtt = 0;
  /** When the first frame arrived, in milliseconds. */
  origin: number | undefined;
  /** The tick since which no frame was left out, or at which a timeline last cut. Drawing jumps what is before. */
  first = 0;

  // As of the last advance:
  now = 0;
  /** The estimate of the server's time. */
  server: number;
  drawn = 0;
  /** The tick of the latest frame. To draw past it is to guess. */
  known = 0;
  /** Those still fading, oldest first. */
  readonly guesses: Guess[] = [];

  readonly #minDelay: number;
  readonly #maxDelay: number;
  readonly #extrapolation: number;
  readonly #jitter: JitterMeter;
  #sampled = 0;
  #skipped = false;
  #buffer = 0;

  constructor(rate: number, tick: number, settings: Interpolation) {
    this.rate = rate;
    this.nanoseconds = Math.floor(1e9 / rate);
    this.dt = this.nanoseconds / 1e6;
    this.server = tick;
    this.#minDelay = (settings.minDelay ?? 0) / this.dt;
    this.#maxDelay = (settings.maxDelay || Infinity) / this.dt;
    this.#extrapolation = (settings.extrapolation ?? 0) / this.dt;
    this.#jitter = new JitterMeter(rate, settings.smoothness || 0.9);
  }

  /** The moment that is drawn. */
  get moment(): number {
    return Math.max(this.drawn, this.first);
  }

  /** Returns a local time in ticks since the first frame. */
  since(time: number): number {
    return (time - (this.origin ?? time)) / this.dt;
  }

  sample(tick: number, arrived: number): void {
    if (this.origin === undefined) {
      this.origin = arrived;
      this.drawn = tick - Math.max(TRAIL_TICKS, this.#minDelay);
      this.first = this.known = tick;
    } else if (tick !== this.#sampled + 1) {
      this.cut(tick);
    }
    const at = Math.max(this.since(arrived), this.#jitter.latest.at);
    this.#sampled = tick;
    this.#jitter.add({ at, transit: at - tick }, tick !== this.first);
  }

  /** Makes drawing jump to a tick, and show nothing earlier. */
  cut(tick: number): void {
    if (tick === this.first) return;
    this.first = this.known = tick;
    this.#skipped = true;
    this.guesses.length = 0;
  }

  advance(time: number, latest: number): void {
    if (this.origin === undefined) return;
    const jitter = this.#jitter;
    const now = Math.max(this.now, this.since(time));
    const elapsed = now - this.now;
    const arriving = now - jitter.base;
    const estimate = arriving + this.rtt / this.dt / 2;
    this.now = now;
    this.server = Math.max(this.server, Math.min(estimate, latest + MAX_LEAD_SECONDS * this.rate), latest);
    this.#buffer = Math.max(jitter.buffer, this.#buffer - SHRINK_RATE * elapsed);

    // The latest frame counts in full: after a stall of the server's, none will be more prompt.
    const freshest = now - jitter.latest.transit - TRAIL_TICKS;
    const buffered = Math.max(arriving - TRAIL_TICKS - this.#buffer, estimate - this.#maxDelay);
    let drawn = this.#approach(Math.min(buffered, estimate - this.#minDelay, freshest), elapsed);
    const bound = this.server - this.#maxDelay;
    if (bound <= freshest) drawn = Math.max(drawn, bound);
    drawn = Math.min(Math.max(drawn, this.earliest(latest)), latest + this.#extrapolation, this.server);

    if (latest > this.known && this.drawn > this.known) this.guesses.push({ from: this.known, ended: this.drawn });
    this.drawn = drawn;
    this.known = latest;
    this.#skipped = false;
    extract(this.guesses, (guess) => this.weight(guess) <= 0);
  }

  #approach(target: number, elapsed: number): number {
    const behind = target - (this.drawn + elapsed);
    // The backlog of an outage comes in bursts, and is jumped to its end.
    if (this.#skipped || behind > JUMP_SECONDS * this.rate || (behind > 1 && this.#jitter.inBacklog(this.now))) {
      return Math.max(target, this.drawn);
    }
    const ease = behind < 0 ? SLOW_DOWN_TICKS : SPEED_UP_SECONDS * this.rate;
    return this.drawn + elapsed * clamp(1 + behind / Math.max(ease, elapsed), MIN_SPEED, MAX_SPEED);
  }

  /** Returns a guess's share in what is drawn, which falls from 1 to 0. */
  weight(guess: Guess): number {
    return 1 - (this.drawn - guess.ended) / (BLEND_SECONDS * this.rate);
  }

  /** Returns the moment before which drawing never lags, however rarely the clock advances. */
  earliest(latest: number): number {
    return latest - TRAIL_TICKS - this.#minDelay - (MAX_BUFFER_SECONDS + JUMP_SECONDS) * this.rate;
  }

  /** Returns the earliest tick that drawing may still read. A fading guess goes on from the step before it began. */
  oldest(latest: number): number {
    const guessing = this.#extrapolation && this.#extrapolation + BLEND_SECONDS * this.rate + 1;
    return Math.floor(Math.max(this.drawn, this.earliest(latest)) - guessing);
  }

  /** Returns the tick whose frame would arrive at a time, if it met no delay. */
  arriving(time: number): number {
    return Math.round(this.since(time) - this.#jitter.base);
  }
}
