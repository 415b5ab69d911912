import { Clock } from "../drawing/clock.js";
import { CloseError } from "../errors.js";
import { Decoder } from "../wire/decoder.js";
import type { Frame } from "../wire/frame.js";
import { parseWelcome, type Welcome } from "../wire/handshake.js";
import { FORM_OBJECT, OUT_CALLS, OUT_CATCH_UP, OUT_CHALLENGE, OUT_REDIRECT } from "../wire/protocol.js";
import { Reader } from "../wire/reader.js";
import { readCalls } from "../wire/sections.js";
import { payload as newPayload } from "../wire/writer.js";
import { apply } from "./apply.js";
import { bind } from "./binding.js";
import { queueCall } from "./calls.js";
import { dispatch, dispatchScene } from "./dispatch.js";
import { trackNewFields, trackValues } from "./fields.js";
import { handleChallenge, handleRedirect } from "./login.js";
import { drainOutbox } from "./outbox.js";
import { reconcile } from "./reconcile.js";
import { handleResumed, hasLink, loseLink } from "./resume.js";
import type { Session } from "./session.js";
import { fadeFrom, picture } from "./switch.js";
import { delayCalls, endAfterFrames, schedule, Timeline } from "./timeline.js";
import { takeTransfer } from "./transfer.js";

/** Stops at the first packet that came after `now`, so that no server can keep it going. */
export function receive(s: Session, now: number): void {
  while (!s.reason && hasLink(s)) {
    const packet = s.link.receive();
    if (packet instanceof CloseError) loseLink(s, packet, now);
    if (!packet || packet instanceof CloseError) return;
    s.heard = packet.arrived;
    try {
      const payload = s.fragments.add(packet.payload);
      if (payload) handle(s, payload, packet.arrived);
    } catch (error) {
      endAfterFrames(s, error);
    }
    if (packet.arrived > now) return;
  }
}

function handle(s: Session, payload: Uint8Array, arrived: number): void {
  const kind = payload[0];
  s.early.expire(arrived);
  if (kind === OUT_CALLS) handleCalls(s, payload, arrived);
  else if (s.interruption) handleResumed(s, s.interruption, payload);
  else if (!s.admitted) {
    if (kind === OUT_CHALLENGE) handleChallenge(s, payload.slice(1));
    else if (kind === OUT_REDIRECT) handleRedirect(s, new Reader(payload, 1));
    else handleWelcome(s, parseWelcome(payload));
  } else {
    // The source of a transfer may have stopped making frames for a while.
    const seen = s.transfer?.welcome && kind === OUT_CATCH_UP && picture(s);
    handleFrame(s, payload, arrived);
    if (seen) fadeFrom(s, seen);
  }
}

/** Takes a server's schema, and what it says of resuming. */
export function adoptWelcome(s: Session, welcome: Welcome): Decoder {
  s.binding = bind(s.core.types, welcome);
  s.login = { ...s.login, credentials: "", ticket: welcome.ticket };
  s.resumeWindow = welcome.resumeWindow;
  s.decoder = new Decoder(welcome, s.core.config.maxObjects);
  return s.decoder;
}

function handleWelcome(s: Session, welcome: Welcome): void {
  const { core } = s;
  adoptWelcome(s, welcome);
  s.admitted = true;
  s.plane = welcome.plane ? "xy" : "xz";
  s.quantum = welcome.quantum;
  s.tick = welcome.tick;
  s.scene = welcome.scene;
  s.clock = new Clock(welcome.tickRate, welcome.tick, core.config.interpolation ?? {});
  s.interpolatesFields = [...core.types.values()].some((type) => type.fields.some((field) => field.interpolated));
  if (core.config.timeline) s.timeline = new Timeline();
  s.dialers.settle();
  s.admission.resolve();
  core.emit(core.onConnect);
  if (s.scene) dispatchScene(s);
  else if (!core.config.manualReady) s.sendReady(s.readyCounter);
  handleEarlyCalls(s);
}

/** Decodes a frame, applies it, and runs its listeners: each step whole before the next. */
export function handleFrame(s: Session, payload: Uint8Array, arrived: number, complete?: (frame: Frame) => void): void {
  const frame = (s.decoder as Decoder).decode(payload);
  const { status } = frame;
  const spawns = frame.spawns.length > 0;
  s.frameArrived = arrived;
  s.clock.sample(frame.tick, arrived);
  s.clock.rtt = status.rtt ?? s.clock.rtt;
  complete?.(frame);
  if (status.transfer) takeTransfer(s, status.transfer);
  if (status.received !== undefined) {
    s.outbox.acknowledge(status.received);
    drainOutbox(s);
  }
  if (s.timeline) {
    schedule(s, s.timeline, frame, payload.length);
    if (spawns) handleEarlyCalls(s);
    return;
  }
  s.pending = status.pending ?? s.pending;
  apply(s, frame);
  trackValues(s, frame.changes);
  trackNewFields(s, frame);
  reconcile(s, frame, () => {
    dispatch(s);
    if (spawns) handleEarlyCalls(s);
  });
}

/** Runs unreliable calls, and holds those that have come too soon. */
function handleCalls(s: Session, payload: Uint8Array, arrived: number): void {
  if (!s.admitted) {
    s.early.hold({ target: 0, payload: payload.slice(), arrived });
    return;
  }
  for (const call of delayCalls(s, readCalls(new Reader(payload, 1), s.binding.messages.length), payload.length)) {
    const { form, message, target, body } = call;
    if ((form === FORM_OBJECT && !s.latest(target)) || !queueCall(s, call)) {
      const alone = newPayload(OUT_CALLS)
        .uvar(message * 4 + form)
        .uvar(target)
        .bytes(body);
      s.early.hold({ target, payload: alone.finish(), arrived });
    }
  }
  dispatch(s);
}

/** Runs the held calls that need wait no longer. */
function handleEarlyCalls(s: Session): void {
  for (const { payload, arrived } of s.early.take((target) => !target || s.latest(target) !== undefined)) {
    if (!s.reason) s.guard(() => handleCalls(s, payload, arrived));
  }
}
