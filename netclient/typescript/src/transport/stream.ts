import { CloseError, closeErrorOf, malformed } from "../errors.js";
import { Queue } from "../lists.js";
import { monotonicNow, platform, type Timer } from "../platform.js";
import { Writer } from "../wire/writer.js";
import {
  encodeReason,
  encodeReceipt,
  FRAME_CLOSE,
  FRAME_RECEIPT,
  FRAME_RELIABLE,
  FRAME_UNRELIABLE,
  FrameCutter,
  GREETING,
  parseReason,
  parseReceipt,
  writeFrame,
} from "./frames.js";
import type { Link, Packet, Quality } from "./link.js";
import { LinkMeter, RECEIPT_INTERVAL } from "./meter.js";

/** What a link may spend on its server. Times are in milliseconds. */
export interface LinkLimits {
  /** How long it tries to connect. The default is 10 s. */
  readonly dialTimeout?: number;
  /** How long nothing at all may arrive. The default is 20 s. */
  readonly idleTimeout?: number;
  /** How long the server may acknowledge nothing more of what it was sent. The default is 30 s. */
  readonly stallTimeout?: number;
  /** How long a closed link goes on delivering its queue. The default is 5 s. */
  readonly closeTimeout?: number;
  /** How much may wait for the client's tick, each packet counting 32 bytes more. The default is 64 MiB. */
  readonly receiveQueueBytes?: number;
}

/** The byte stream under a link. */
export interface Carrier {
  write(bytes: Uint8Array): void;
  /** How many written bytes it still holds. */
  buffered(): number;
  drop(): void;
}

const PING_INTERVAL = 1000;
const WATCH_INTERVAL = RECEIPT_INTERVAL / 4;
/** A longer gap between two looks at the clock means that this side was not running. */
const SUSPENDED = 1500;
export const PACKET_OVERHEAD = 32;

/** A link on a byte stream: frames, receipts, time-outs and the goodbye. Its carrier calls `opened`, `read` and `fail`. */
export class StreamLink implements Link {
  readonly #carrier: Carrier;
  readonly #limits: Required<LinkLimits>;
  readonly #wake: () => void;
  readonly #timer: Timer;
  readonly #cutter = new FrameCutter();
  readonly #meter = new LinkMeter();
  #inbox = new Queue<Packet>();
  #inboxBytes = 0;
  #out = new Writer();
  #reason: CloseError | undefined;
  #dropped = false;
  /** For the greeting, or once the goodbye is sent for the server to hang up. */
  #deadline: number;

  // Bytes of frames in each direction.
  #read = -GREETING.length;
  #written = 0;
  #receiptSent = -Infinity;
  #receiptOwed = false;
  #pingDue = 0;

  #heard = monotonicNow();
  /** When the server's receipts last rose, or were last stuck behind a long frame of its own. */
  #progressed = this.#heard;
  #observed = this.#heard;
  #excused = false;

  constructor(carrier: Carrier, limits: Required<LinkLimits>, wake: () => void) {
    this.#carrier = carrier;
    this.#limits = limits;
    this.#wake = wake;
    this.#deadline = this.#heard + limits.dialTimeout;
    this.#timer = platform.setInterval(() => this.#watch(), WATCH_INTERVAL);
  }

  get queued(): number {
    return this.#out.length + this.#carrier.buffered();
  }

  send(payload: Uint8Array, reliable: boolean): void {
    if (!this.#reason) writeFrame(this.#out, reliable ? FRAME_RELIABLE : FRAME_UNRELIABLE, payload);
  }

  /** Sends a receipt too, when one is nearly due. A hidden page's timers are slow, but its messages are not. */
  flush(): void {
    if (!this.#cutter.greeted || this.#dropped) return;
    const now = monotonicNow();
    const receipt =
      !this.#reason && (this.#receiptOwed || now - this.#receiptSent >= RECEIPT_INTERVAL - WATCH_INTERVAL);
    const ping = receipt && now >= this.#pingDue;
    if (receipt) {
      this.#receiptSent = now;
      this.#receiptOwed = false;
      writeFrame(this.#out, FRAME_RECEIPT, encodeReceipt(this.#read));
    }
    if (ping) {
      this.#pingDue = now + PING_INTERVAL;
      writeFrame(this.#out, FRAME_RECEIPT, encodeReceipt(0));
    }
    if (!this.#out.length) return;
    const bytes = this.#out.finish();
    this.#out = new Writer();
    this.#written += bytes.length;
    this.#meter.sent(this.#written, now, ping);
    this.#carrier.write(bytes);
  }

  receive(): Packet | CloseError | undefined {
    const packet = this.#inbox.shift();
    if (packet) this.#inboxBytes -= packet.payload.length + PACKET_OVERHEAD;
    return packet ?? this.#reason;
  }

  quality(): Quality {
    const [now, meter] = [this.#observe(), this.#meter];
    return {
      rtt: meter.rtt,
      jitter: meter.jitter,
      backlogBytes: this.#written + this.#out.length - meter.confirmed,
      backlog: meter.backlog(now),
      silence: now - this.#heard,
    };
  }

  /** The link lasts until the server hangs up, since closing a socket with unread input can lose the goodbye. */
  close(reason: CloseError): void {
    this.#inbox = new Queue();
    if (this.#reason) return;
    this.#reason = reason;
    this.#deadline = monotonicNow() + this.#limits.closeTimeout;
    writeFrame(this.#out, FRAME_CLOSE, encodeReason(reason));
    if (this.#cutter.greeted) this.flush();
    else this.#drop();
  }

  opened(): void {
    if (!this.#dropped) this.#carrier.write(GREETING);
  }

  read(data: Uint8Array): void {
    if (this.#reason) return;
    const now = this.#observe();
    this.#read += data.length;
    this.#heard = now;
    this.#excused = false;
    try {
      this.#cutter.feed(data, (kind, body) => this.#handle(kind, body, now));
      if (this.#cutter.midFrame) this.#progressed = now;
      this.flush();
    } catch (error) {
      this.close(closeErrorOf(error));
    }
    this.#wake();
  }

  /** Ends the link with no goodbye. What has arrived can still be received. */
  fail(reason: CloseError): void {
    this.#reason ??= reason;
    this.#drop();
    this.#wake();
  }

  #drop(): void {
    if (this.#dropped) return;
    this.#dropped = true;
    this.#out = new Writer();
    platform.clearInterval(this.#timer);
    this.#carrier.drop();
  }

  #handle(kind: number, body: Uint8Array, now: number): void {
    if (this.#reason) return;
    if (kind === FRAME_CLOSE) {
      this.#reason = parseReason(body);
      this.#drop();
    } else if (kind === FRAME_RECEIPT) {
      const count = parseReceipt(body);
      if (count > this.#written) malformed(`a receipt for ${count} bytes, of ${this.#written} sent`);
      if (count > this.#meter.confirmed) this.#progressed = now;
      this.#receiptOwed ||= count === 0; // a ping
      this.#meter.receipt(count, now);
    } else {
      const limit = this.#limits.receiveQueueBytes;
      this.#inboxBytes += body.length + PACKET_OVERHEAD;
      if (this.#inboxBytes > limit) throw new CloseError("tooSlow", `the receive queue passed ${limit} bytes`);
      this.#inbox.push({ payload: body, arrived: now });
    }
  }

  /**
   * Returns the time. After a long task or a frozen page, timers may run before the messages that have
   * waited. So the first such gap since the server was last heard does not count against it.
   */
  #observe(): number {
    const now = monotonicNow();
    const gap = now - this.#observed;
    this.#observed = now;
    if (gap > SUSPENDED && !this.#excused) {
      this.#excused = true;
      this.#heard += gap;
      this.#progressed += gap;
      this.#deadline += gap;
    }
    return now;
  }

  #watch(): void {
    const now = this.#observe();
    const { dialTimeout, idleTimeout, stallTimeout } = this.#limits;
    if (this.#reason || !this.#cutter.greeted) {
      if (now >= this.#deadline) this.fail(new CloseError("timeout", `no answer within ${dialTimeout} ms`));
    } else if (now - this.#heard >= idleTimeout) {
      this.fail(new CloseError("timeout", `nothing arrived for ${idleTimeout} ms`));
    } else if (now - this.#progressed >= stallTimeout) {
      this.close(new CloseError("tooSlow", `nothing was acknowledged for ${stallTimeout} ms`));
      this.#wake();
    } else {
      this.flush();
    }
  }
}
