import { CloseError, closeErrorOf, linkFailed, malformed, messageOf } from "../errors.js";
import { cutText } from "../transport/frames.js";
import type { Link, Packet } from "../transport/link.js";
import { Assembler } from "../wire/assembler.js";
import type { TransferOrder } from "../wire/frame.js";
import { parseWelcome, type Welcome } from "../wire/handshake.js";
import {
  IN_FOLLOW,
  IN_STAY,
  MAX_STAY_BYTES,
  OUT_CALLS,
  OUT_CATCH_UP,
  OUT_RELAYED,
  OUT_RESUMED,
} from "../wire/protocol.js";
import { Reader } from "../wire/reader.js";
import { payload as newPayload } from "../wire/writer.js";
import { bind } from "./binding.js";
import { type Dialers, dialersTo } from "./dial.js";
import { sizeOf, transmit } from "./outbox.js";
import { handleFrame, receive } from "./receive.js";
import { ATTEMPT_TIMEOUT, nextPause, silenceOf } from "./resume.js";
import type { Session } from "./session.js";
import { switchServers } from "./switch.js";
import { endAfterFrames } from "./timeline.js";

/** Lasts from the source's word to dial, until its word to stay or the target's first frame. */
export class Transfer {
  readonly order: TransferOrder;
  /** From the first attempt on. */
  dialers: Dialers | undefined;
  /** To the target, but not between attempts. */
  link: Link | undefined;
  fragments = new Assembler();
  /** On this link. */
  welcomed = false;
  /** The target has said that the ticket is void, and is about to say why. */
  refused = false;
  pause = 0;
  /** For the attempt to end, or else for the next to start. */
  due = -Infinity;

  /** From the first welcome on, the client holds its reliable payloads for whichever server is to have them. */
  welcome: Welcome | undefined;
  readonly held: Uint8Array[] = [];
  #heldSize = 0;
  /** The number of the first request that is held. */
  firstRequest = 0;

  sourceEnded: CloseError | undefined;
  targetEnded: CloseError | undefined;
  /** For the target, once the source has ended. */
  deadline = 0;

  constructor(order: TransferOrder) {
    this.order = order;
  }

  /** Returns the size of all that it holds. */
  hold(payload: Uint8Array): number {
    this.held.push(payload);
    this.#heldSize += sizeOf(payload);
    return this.#heldSize;
  }
}

const noTarget = () => new CloseError("timeout", "the target of a transfer did not take the client in time");

/** Takes the source's word. */
export function takeTransfer(s: Session, order: TransferOrder): void {
  const held = s.transfer?.held ?? [];
  dropTransfer(s);
  for (const payload of held) transmit(s, payload);
  if (order.ticket) s.transfer = new Transfer(order);
}

export function dropTransfer(s: Session, reason = new CloseError("closed")): void {
  s.transfer?.link?.close(reason);
  s.transfer = undefined;
}

/** Tells the source why the client cannot follow. */
function stay(s: Session, t: Transfer, why: string): void {
  dropTransfer(s);
  transmit(s, newPayload(IN_STAY).uvar(t.order.number).bytes(cutText(why, MAX_STAY_BYTES)).finish());
}

/** Ends the session because its server is gone for good, unless the target of a transfer may have the player by now. */
export function endLink(s: Session, cause: CloseError): void {
  const t = s.transfer;
  if (!t?.welcome) {
    endAfterFrames(s, cause);
    return;
  }
  s.link.close(cause);
  t.sourceEnded = cause;
  t.deadline = s.now() + Math.max(t.order.timeout, t.welcome.resumeWindow);
}

/** Dials the target, and reads what it sends. */
export function advanceTransfer(s: Session, now: number): void {
  const t = s.transfer;
  if (!t || s.reason) return;
  if (!t.link && !t.targetEnded && now >= t.due) dialTarget(s, t, now);
  for (let more = true; more && s.transfer === t && !s.reason && t.link; ) {
    const packet = t.link.receive() ?? (t.welcomed ? silenceOf(t.link) : now >= t.due ? noTarget() : undefined);
    try {
      if (packet instanceof CloseError) throw packet;
      if (packet) handleTarget(s, t, packet);
      more = packet !== undefined && packet.arrived <= now;
    } catch (error) {
      loseTarget(s, t, closeErrorOf(error), now);
    }
  }
  if (s.transfer !== t) {
    receive(s, now); // what the target has sent since its first frame
  } else if (t.sourceEnded && (t.targetEnded || now >= t.deadline)) {
    endAfterFrames(s, t.sourceEnded.reason === "transferred" ? (t.targetEnded ?? noTarget()) : t.sourceEnded);
  }
}

function dialTarget(s: Session, t: Transfer, now: number): void {
  const { address, route, ticket } = t.order;
  try {
    t.dialers ??= dialersTo(s.core, s.dialers, address);
    t.link = t.dialers.dial(s.wake, { route, version: s.login.version, credentials: "", ticket });
    t.fragments = new Assembler();
    t.welcomed = false;
    t.due = now + ATTEMPT_TIMEOUT;
  } catch (error) {
    if (t.dialers) loseTarget(s, t, closeErrorOf(error, "network"), now);
    else stay(s, t, messageOf(error));
  }
}

/** Ends an attempt. Before the first welcome each dialer has one. After it, the target may have the player. */
function loseTarget(s: Session, t: Transfer, cause: CloseError, now: number): void {
  t.link?.close(cause);
  t.link = undefined;
  const untried = t.dialers?.next();
  const again = !t.refused && (linkFailed(cause) || (t.welcome && cause.reason === "full"));
  if (!t.welcome && !(again && untried)) {
    stay(s, t, `dialling the target: ${cause.message}`);
  } else if (!again) {
    t.targetEnded = cause;
  } else {
    t.due = now + t.pause;
    if (t.welcome) t.pause = nextPause(t.pause);
  }
}

/** Takes a packet from the target. It throws for the faults that leave the session whole. */
function handleTarget(s: Session, t: Transfer, { payload: part, arrived }: Packet): void {
  const payload = t.fragments.add(part);
  if (!payload) return;
  const r = new Reader(payload);
  const kind = r.byte();
  if (kind === OUT_CALLS) return; // they have overtaken the first frame
  if (kind === OUT_RESUMED) {
    t.refused = true;
  } else if (!t.welcomed) {
    handleTargetWelcome(s, t, parseWelcome(payload));
  } else if (kind === OUT_RELAYED || kind === OUT_CATCH_UP) {
    const tick = r.uvar();
    // This is a sign that the target has the player.
    if (t.sourceEnded?.reason !== "transferred") endLink(s, new CloseError("transferred"));
    try {
      if (kind === OUT_CATCH_UP) switchServers(s, t, tick, payload, arrived);
      else if (tick > s.serverTick()) handleFrame(s, r.rest(), arrived);
    } catch (error) {
      endAfterFrames(s, error);
    }
  } else {
    malformed(`the target of a transfer starts with a payload of kind ${kind}`);
  }
}

function handleTargetWelcome(s: Session, t: Transfer, welcome: Welcome): void {
  if (welcome.tickRate !== s.clock.rate || welcome.quantum !== s.quantum || !welcome.plane !== (s.plane === "xz")) {
    malformed("the target of a transfer has another tick rate, quantum or plane");
  }
  bind(s.core.types, welcome); // a mismatch must show while the client can still stay
  if (!t.welcome) {
    transmit(s, newPayload(IN_FOLLOW).uvar(t.order.number).uvar(s.serverTick()).finish());
    t.firstRequest = s.requests.next;
  }
  t.welcome = welcome;
  t.welcomed = true;
  t.dialers?.settle();
}
