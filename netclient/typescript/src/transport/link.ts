import type { CloseError } from "../errors.js";

/** One received payload. The client keeps its memory. */
export interface Packet {
  readonly payload: Uint8Array;
  /** When the link got it, by `performance.now()` or by the link's own `now`. */
  readonly arrived: number;
}

/** The state of a link. Times are in milliseconds. */
export interface Quality {
  /** The smoothed round trip, and its mean deviation. A WebSocket hides its losses, which show as jitter. */
  readonly rtt: number;
  readonly jitter: number;
  /** How much was sent that the server is not yet known to have. */
  readonly backlogBytes: number;
  /** How long the oldest of those bytes has waited, beyond what a healthy round trip takes. */
  readonly backlog: number;
  /** How long ago anything last came. An idle server sends four keep-alives a second, so 750 is an interruption. */
  readonly silence: number;
}

/** Carries whole payloads to one server and back. It is Go's `transport.Conn`. No method waits or throws. */
export interface Link {
  /** Queues a payload, which may wait for the next `flush`. An unreliable one may be lost. */
  send(payload: Uint8Array, reliable: boolean): void;
  flush(): void;
  /** Returns the next packet, if one is waiting. After the last of a link that has ended, it returns why. */
  receive(): Packet | CloseError | undefined;
  /** How many sent bytes this side still holds. */
  readonly queued: number;
  /** Delivers what is queued and then the reason, in the background. Only the first call counts. */
  close(reason: CloseError): void;
  /** Without it, a silent link is not given up for a resume. */
  quality?(): Quality;
  /** A clock of its own, in milliseconds, which the client then uses. It is for simulations. */
  now?(): number;
}

/** Opens links to one server. */
export interface Dialer {
  /** Whether every link uses TLS. */
  readonly encrypted: boolean;
  /**
   * Returns at once, with a link that may still be connecting. The link calls `wake` whenever `receive`
   * has news, but never from inside one of its own methods.
   */
  dial(wake: () => void): Link;
}
