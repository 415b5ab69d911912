import { CloseError, linkFailed, malformed } from "../errors.js";
import { clamp } from "../lists.js";
import type { Link, Quality } from "../transport/link.js";
import { parseResumed } from "../wire/handshake.js";
import { fallBack } from "./dial.js";
import { drainOutbox } from "./outbox.js";
import type { Session } from "./session.js";
import { endLink } from "./transfer.js";

/** How long a link may be silent before a session that can resume gives it up. */
const SILENCE = 3000;
/** How long an attempt to resume may take. */
export const ATTEMPT_TIMEOUT = 4000;

/** Returns the pause after a failed attempt, given the last one. */
export const nextPause = (pause: number): number => clamp(2 * pause, 100, 2000);

/** Lasts from the loss of a link until the server has taken the session back. */
export interface Interruption {
  readonly cause: CloseError;
  readonly since: number;
  pause: number;
  /** The session's link is an attempt. */
  dialing: boolean;
  /** The server has said that the session is over, and is about to say why. */
  refused: boolean;
  /** For the attempt to end, or else for the next to start. */
  due: number;
}

/** Returns the reason to give up a link that has been silent for too long. */
export function silenceOf(link: Link): CloseError | undefined {
  return (link.quality?.().silence ?? 0) >= SILENCE ? new CloseError("timeout", "the link fell silent") : undefined;
}

export const NO_QUALITY: Quality = { rtt: 0, jitter: 0, backlogBytes: 0, backlog: 0, silence: 0 };

export function qualityOf(s: Session): Quality {
  const now = s.now();
  const silence = Math.max(0, now - s.heard);
  if (s.interruption)
    return { ...NO_QUALITY, backlogBytes: s.outbox.size, backlog: now - s.interruption.since, silence };
  const quality = s.link.quality?.() ?? { ...NO_QUALITY, backlogBytes: s.link.queued, silence };
  return { ...quality, rtt: quality.rtt || s.clock.rtt };
}

/** Whether the session's link is worth reading. */
export const hasLink = (s: Session): boolean => !s.transfer?.sourceEnded && (s.interruption?.dialing ?? true);

export function loseLink(s: Session, cause: CloseError, now: number): void {
  const { interruption } = s;
  const failed = linkFailed(cause);
  if (interruption && !interruption.refused && (failed || cause.reason === "full")) {
    s.link.close(cause);
    backOff(s, interruption, now);
  } else if (failed && !s.admitted) {
    fallBack(s, cause);
  } else if (failed && !interruption && s.login.ticket) {
    s.link.close(cause);
    s.interruption = { cause, since: now, pause: 0, dialing: false, refused: false, due: now };
    s.core.emit(s.core.onInterrupt, cause);
  } else {
    endLink(s, cause);
  }
}

/** Waits for half to all of the pause, by the ticket, so that the clients of one outage do not come back in step. */
function backOff(s: Session, interruption: Interruption, now: number): void {
  interruption.pause = nextPause(interruption.pause);
  interruption.dialing = false;
  interruption.due = now + interruption.pause * (0.5 + (s.login.ticket?.[0] ?? 0) / 512);
  s.dialers.next();
}

/** Gives up a silent link, and makes the attempts to resume. */
export function keepLink(s: Session, now: number): void {
  const { interruption } = s;
  if (s.reason || !s.login.ticket || s.transfer?.sourceEnded) return;
  if (!interruption) {
    const silent = silenceOf(s.link);
    if (!silent) return;
    s.heard = now - qualityOf(s).silence;
    loseLink(s, silent, now);
  } else if (now - interruption.since >= s.resumeWindow) {
    endLink(s, interruption.cause);
  } else if (now >= interruption.due) {
    if (interruption.dialing) loseLink(s, new CloseError("timeout", "the resume took too long"), now);
    else attempt(s, interruption, now);
  }
}

function attempt(s: Session, interruption: Interruption, now: number): void {
  interruption.dialing = true;
  interruption.due = now + ATTEMPT_TIMEOUT;
  try {
    s.setLink(s.dialers.dial(s.wake, s.login, s.serverTick()));
  } catch {
    backOff(s, interruption, now);
  }
}

/** Takes the server's answer to an attempt. */
export function handleResumed(s: Session, interruption: Interruption, payload: Uint8Array): void {
  const { ticket, received } = parseResumed(payload);
  const { outbox } = s;
  interruption.refused = !ticket;
  if (!ticket) return;
  if (received < outbox.received)
    malformed(`the server has had ${received} inputs, and said ${outbox.received} before`);
  s.interruption = undefined;
  s.login.ticket = ticket;
  s.acknowledged = 0;
  s.dialers.settle();
  s.requests.postpone(interruption.since, s.now());
  outbox.rewind();
  outbox.acknowledge(received);
  drainOutbox(s);
  s.core.emit(s.core.onResume);
}
