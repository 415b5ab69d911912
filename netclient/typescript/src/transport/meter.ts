import { last } from "../lists.js";

export const RECEIPT_INTERVAL = 250;
// Bytes sent within MARK_SPACING share a mark. Past MAX_MARKS, the marks get coarser.
const MARK_SPACING = 5;
const MAX_MARKS = 1024;
/** The least round trip is that of the last one or two of these periods, so that it follows a new route. */
const LEAST_PERIOD = 15_000;
/** It does not rise past this, or a queue that never drains would come to pass for distance. */
const MAX_LEAST_RISE = 500;
/** A healthy round trip takes up to half as long again as the least, and this. */
const HEALTHY_MARGIN = 50;

/** When the bytes before an offset, and after the previous mark's, were sent. */
interface Mark {
  end: number;
  at: number;
}

/** Takes a link's round trip and backlog from the server's receipts, which see through buffers and proxies. */
export class LinkMeter {
  /** How many of the bytes sent the server has read. */
  confirmed = 0;
  jitter = 0;
  #rtt = 0;
  #marks: Mark[] = [];
  #ping: Mark | undefined;
  #lastReceipt = 0;
  /** By the oldest byte that the last receipt left out. */
  #waited = 0;
  #least = { ever: 0, previous: 0, current: 0, periodEnd: 0 };

  get rtt(): number {
    return this.#rtt || this.#recentLeast;
  }

  get #recentLeast(): number {
    return Math.min(this.#least.previous, this.#least.current);
  }

  /** Notes the sending of the bytes up to `end`, which may end with a ping. */
  sent(end: number, at: number, ping: boolean): void {
    const marks = this.#marks;
    if (ping) this.#ping ??= { end, at };
    if (marks.length && at - last(marks).at < MARK_SPACING) {
      last(marks).end = end;
      return;
    }
    if (marks.length === MAX_MARKS) {
      this.#marks = marks.flatMap((mark, i) => (i % 2 ? { end: mark.end, at: marks[i - 1].at } : []));
    }
    this.#marks.push({ end, at });
  }

  /** Takes a receipt for no more than was sent. */
  receipt(count: number, at: number): void {
    if (count < this.confirmed) return;
    if (at - this.#lastReceipt > 3 * RECEIPT_INTERVAL && this.confirmed) this.#ping = undefined; // it would measure the outage
    this.#lastReceipt = at;
    if (count > this.confirmed) this.#confirm(count, at);
    this.#waited = at - (this.#marks[0]?.at ?? at);
  }

  #confirm(count: number, at: number): void {
    const i = this.#marks.findIndex((mark) => mark.end >= count);
    const mark = this.#marks[i];
    this.confirmed = count;
    this.#marks.splice(0, mark.end === count ? i + 1 : i);
    this.#noteLeast(at - mark.at, at);
    if (!this.#ping || count < this.#ping.end) return;
    // This has twice TCP's gain, since it gets only one sample a second.
    const sample = at - this.#ping.at;
    this.#rtt ||= sample;
    this.jitter += (Math.abs(sample - this.#rtt) - this.jitter) / 4;
    this.#rtt += (sample - this.#rtt) / 4;
    this.#ping = undefined;
  }

  #noteLeast(sample: number, at: number): void {
    const { ever, previous, current, periodEnd } = this.#least;
    const fresh = { ever: sample, previous: sample, current: sample, periodEnd: at + LEAST_PERIOD };
    if (!periodEnd) this.#least = fresh;
    else if (at >= periodEnd) this.#least = { ...fresh, ever: Math.min(ever, sample), previous: current };
    else this.#least = { ever: Math.min(ever, sample), previous, current: Math.min(current, sample), periodEnd };
  }

  backlog(now: number): number {
    if (!this.#marks.length) return 0;
    // Between receipts, bytes may have arrived unreported: their wait counts once a receipt is overdue.
    const waited = Math.max(this.#waited, now - this.#marks[0].at - RECEIPT_INTERVAL);
    const least = Math.min(this.#recentLeast, Math.max(this.#least.ever, MAX_LEAST_RISE));
    return Math.max(0, waited - 1.5 * least - HEALTHY_MARGIN);
  }
}
