import { type CloseError, closeErrorOf } from "../errors.js";
import type { Dialer, Link } from "../transport/link.js";
import { webSocket } from "../transport/websocket.js";
import { encodeHello, type Hello } from "../wire/handshake.js";
import type { Core } from "./core.js";
import type { Session } from "./session.js";

/**
 * A ws, wss, http or https URL; "host:port" with an optional path; on a page, a path such as "/play"; or a dialer.
 * Those of a list are tried in order.
 */
export type Address = string | Dialer | readonly (string | Dialer)[];

/** The ways to one server. */
export class Dialers {
  list: readonly Dialer[];
  current = 0;

  /** `encrypted` says that the client has been on TLS. A fallback never drops that. */
  constructor(core: Core, address: Address, encrypted = false) {
    this.list = [address].flat().map((one) => (typeof one === "string" ? webSocket(one, core.config) : one));
    if (!this.list.length || !this.list.every((dialer) => dialer?.dial))
      throw new TypeError("an address or a dialer is missing");
    if ((encrypted || this.encrypted) && !this.list.every((dialer) => dialer.encrypted)) {
      throw new TypeError("an address that is not encrypted cannot follow one that is");
    }
  }

  get encrypted(): boolean {
    return this.list[this.current].encrypted;
  }

  /** Opens a link with the current dialer, and says hello. */
  dial(wake: () => void, hello: Hello, tick = 0): Link {
    const link = this.list[this.current].dial(wake);
    link.send(encodeHello(hello, tick), true);
    link.flush();
    return link;
  }

  /** Goes on to the next, and returns false if that is the first again. */
  next(): boolean {
    this.current = (this.current + 1) % this.list.length;
    return this.current > 0;
  }

  /** Follows a link's success. If that is encrypted, the others must be from now on. */
  settle(): void {
    const working = this.list[this.current];
    if (working.encrypted) this.list = this.list.filter((dialer) => dialer.encrypted);
    this.current = this.list.indexOf(working);
  }
}

/** Returns the ways to where a server sends the client, or throws. An empty address is the present one. */
export function dialersTo(core: Core, present: Dialers, address: string): Dialers {
  const { list, current, encrypted } = present;
  if (!address) {
    const turned = [...list.slice(current), ...list.slice(0, current)];
    return new Dialers(core, encrypted ? turned.filter((dialer) => dialer.encrypted) : turned);
  }
  if (!core.transferHandler) throw new Error(`the client has no handleTransfer to reach ${address}`);
  return new Dialers(core, core.transferHandler(address), encrypted);
}

/** Replaces the link, which is closed, of a client that is not yet admitted. */
export function dialOrFallBack(s: Session): void {
  try {
    s.setLink(s.dialers.dial(s.wake, s.login));
  } catch (error) {
    fallBack(s, closeErrorOf(error, "network"));
  }
}

/** Tries the next dialer for a client that is not yet admitted, or else ends the session. */
export function fallBack(s: Session, cause: CloseError): void {
  if (!s.dialers.next()) {
    s.end(cause);
    return;
  }
  s.link.close(cause);
  dialOrFallBack(s);
}
