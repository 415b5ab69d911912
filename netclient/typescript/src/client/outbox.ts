import { CloseError, malformed } from "../errors.js";
import { Queue } from "../lists.js";
import type { Link } from "../transport/link.js";
import { PACKET_OVERHEAD } from "../transport/stream.js";
import { IN_ACK } from "../wire/protocol.js";
import type { Session } from "./session.js";

/** So much may be on its way, so that what is repeated after an absence fits the server's receive queue. */
const INPUT_WINDOW = 1 << 20;

export const sizeOf = (payload: Uint8Array): number => payload.length + PACKET_OVERHEAD;

/** Keeps the reliable payloads of a session that can resume, until the server has had them. */
export class Outbox {
  /** How many the server has had. */
  received = 0;
  /** Of those that are kept. */
  size = 0;
  readonly #kept = new Queue<Uint8Array>();
  /** How many of those the present link has been given, and their size. */
  #sent = 0;
  #sentSize = 0;

  add(payload: Uint8Array): void {
    this.#kept.push(payload);
    this.size += sizeOf(payload);
  }

  /** Hands payloads to the link until `window` bytes of them are on their way. */
  drain(link: Link, window = INPUT_WINDOW): void {
    for (let next = this.#kept.at(this.#sent); next && this.#sentSize < window; next = this.#kept.at(++this.#sent)) {
      link.send(next, true);
      this.#sentSize += sizeOf(next);
    }
  }

  /** Starts over, for a new link. */
  rewind(): void {
    this.#sent = this.#sentSize = 0;
  }

  acknowledge(count: number): void {
    const made = this.received + this.#kept.length;
    if (count > made) malformed(`the server has had ${count} inputs, of ${made}`);
    for (; this.received < count; this.received++) {
      const size = sizeOf(this.#kept.shift() as Uint8Array);
      this.size -= size;
      if (!this.#sent) continue;
      this.#sent--;
      this.#sentSize -= size;
    }
  }
}

/** Sends a payload: at once, or at the end of the tick that is running. */
export function transmit(s: Session, payload: Uint8Array, reliable = true): void {
  const { link, outbox, transfer } = s;
  if (s.reason) return;
  let queued = 0;
  if (transfer?.welcome && payload[0] !== IN_ACK) {
    if (reliable) queued = transfer.hold(payload);
  } else if (reliable && s.login.ticket) {
    outbox.add(payload);
    drainOutbox(s);
  } else if (!s.interruption) {
    link.send(payload, reliable);
  }
  queued = Math.max(queued, link.queued, outbox.size);
  if (queued > s.core.config.sendQueueBytes) s.end(new CloseError("tooSlow", `the server is ${queued} bytes behind`));
  else if (!s.core.busy) link.flush();
}

export function drainOutbox(s: Session, window?: number): void {
  if (!s.interruption) s.outbox.drain(s.link, window);
}
