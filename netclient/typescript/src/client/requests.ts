import { ClientError, messageOf, RequestError } from "../errors.js";
import { unpack } from "../pack/decode.js";
import { fromUtf8, type Outcome } from "../platform.js";
import { checkMessage, type MessageType } from "../state/schema.js";
import type { Call } from "../wire/frame.js";
import { FORM_FAILURE, FORM_REQUEST } from "../wire/protocol.js";
import { Reader } from "../wire/reader.js";
import { sendCall } from "./calls.js";
import type { Session } from "./session.js";

interface Pending {
  /** Not counting interruptions since. */
  sent: number;
  readonly reply: Pick<MessageType<never>, "name" | "shape">;
  readonly outcome: Outcome<unknown>;
}

/** The requests that await an outcome. They are numbered in the order sent, which is that of their deadlines. */
export class Requests {
  /** The number of the next. */
  next = 0;
  readonly #waiting = new Map<number, Pending>();

  /** Sends a request, or throws. The result abandons it. */
  send<T, R>(s: Session, type: MessageType<T>, body: T, reply: MessageType<R>, outcome: Outcome<R>): () => void {
    checkMessage(reply, "the reply");
    sendCall(s, FORM_REQUEST, this.next, type, body);
    const number = this.next++;
    this.#waiting.set(number, { sent: s.now(), reply, outcome });
    return () => this.#waiting.delete(number);
  }

  answer({ form, target, body }: Call, name: string): void {
    const pending = this.#waiting.get(target);
    if (!pending) return;
    const { reply, outcome } = pending;
    this.#waiting.delete(target);
    if (form === FORM_FAILURE) {
      const r = new Reader(body);
      outcome.reject(new RequestError(r.svar() | 0, fromUtf8(r.rest())));
      return;
    }
    let value: unknown;
    try {
      if (name !== reply.name) throw new Error(`it is a ${name}`);
      value = unpack(reply.shape, body);
    } catch (error) {
      outcome.reject(new ClientError("badReply", `the server's reply is not a ${reply.name}: ${messageOf(error)}`));
      return;
    }
    outcome.resolve(value);
  }

  /** Fails those that were sent by a time. */
  expire(time: number): void {
    this.failWhile(
      (_, sent) => sent <= time,
      () => new ClientError("requestTimeout", "the request timed out"),
    );
  }

  /** Takes an interruption off the time that each has waited. */
  postpone(from: number, to: number): void {
    for (const pending of this.#waiting.values()) pending.sent = to - Math.max(0, from - pending.sent);
  }

  /** Fails the oldest request for as long as that is due. */
  failWhile(due: (number: number, sent: number) => boolean, error: () => Error): void {
    for (const [number, { sent, outcome }] of this.#waiting) {
      if (!due(number, sent)) return;
      this.#waiting.delete(number);
      outcome.reject(error());
    }
  }
}
