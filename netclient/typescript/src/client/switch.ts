import { BLEND_SECONDS } from "../drawing/clock.js";
import { difference, type Transform } from "../drawing/transform.js";
import { CloseError } from "../errors.js";
import { clamp } from "../lists.js";
import type { Frame } from "../wire/frame.js";
import { IN_SWITCHED } from "../wire/protocol.js";
import { predictedFields } from "./binding.js";
import { EarlyCalls } from "./early.js";
import { faded, HAND_OVER_DELAYS, MAX_HAND_OVER_SECONDS } from "./handover.js";
import { drawn } from "./interpolate.js";
import { Outbox, transmit } from "./outbox.js";
import { drawnDepth } from "./parents.js";
import { declare } from "./predict.js";
import { adoptWelcome, handleFrame } from "./receive.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { enterDueSpaces } from "./spaces.js";
import { playAll } from "./timeline.js";
import type { Transfer } from "./transfer.js";
import { sendWrites } from "./writes.js";

/**
 * Moves the session to the target of its transfer, and applies that server's first frame. The session's
 * ticks count on, as if the target had numbered them: so the clock and all that is kept by tick stay.
 */
export function switchServers(s: Session, t: Transfer, tick: number, payload: Uint8Array, arrived: number): void {
  const { core, interruption } = s;
  const seen = picture(s);
  playAll(s); // the source's frames go by the source's schema
  sendWrites(s);
  if (s.reason || s.transfer !== t || !t.link || !t.dialers || !t.welcome) return;
  s.transfer = s.interruption = undefined;
  s.outbox = new Outbox();
  s.early = new EarlyCalls();
  s.acknowledged = 0;
  s.setLink(t.link);
  s.heard = arrived;
  s.dialers = t.dialers;
  s.login.route = t.order.route;
  adoptWelcome(s, t.welcome).shift = Math.max(s.tick + 1, s.clock.arriving(arrived)) - tick;
  for (const held of [...t.held, Uint8Array.of(IN_SWITCHED)]) transmit(s, held);
  declare(s, core.predictors.slice(0, s.prediction?.declared ?? 0));
  if (interruption) s.requests.postpone(interruption.since, s.now());

  let teleported: number[] = [];
  s.guard(() =>
    handleFrame(s, payload, arrived, (frame) => {
      completeFirstFrame(s, frame);
      teleported = frame.private.flatMap((record) => (record.teleport ? record.id : []));
    }),
  );
  fadeFrom(s, seen, teleported);
  s.requests.failWhile(
    (number) => number < t.firstRequest,
    () => new CloseError("transferred", "the server did not reply before the client left it"),
  );
  if (interruption && !s.reason) core.emit(core.onResume);
  if (!s.reason) core.emit(core.onTransfer);
}

/** Adds to the target's first frame what only the client knows: that it is to lose whatever the frame lacks. */
function completeFirstFrame(s: Session, frame: Frame): void {
  s.clock.cut(frame.tick);
  frame.status.player ??= 0;
  frame.status.pending ??= 0;
  if (frame.status.notReady) return;
  const kept = new Set<Replica>();
  for (const { id, type } of frame.spawns) {
    const [r, bound] = [s.replicas.get(id), s.binding.types[type]];
    if (!r || r.type !== bound.local) continue;
    // Its predicted states must hold the fields that they would under the target's schema.
    const fields = predictedFields(bound);
    if (
      r.predicted &&
      (fields.length !== r.predicted.fields.length || r.predicted.fields.some((f, i) => f !== fields[i]))
    )
      continue;
    r.bound = bound;
    kept.add(r);
  }
  const given = new Set(frame.access.map((change) => change.id));
  for (const r of s.inOrder()) {
    if (!kept.has(r)) frame.despawns.push({ id: r.id, why: 0 });
    else if (r.access && !given.has(r.id)) frame.access.push({ id: r.id, access: 0 });
  }
}

/** How the objects were drawn at one moment. */
interface Picture {
  readonly moment: number;
  readonly transforms: Map<Replica, Transform>;
}

export function picture(s: Session): Picture {
  const shown = s.inOrder().filter((r) => r.toldSpawn);
  return { moment: s.clock.moment, transforms: new Map(shown.map((r) => [r, faded(s, r)])) };
}

/** Follows a catch-up frame to which drawing has jumped. Each object goes on from where it was seen. */
export function fadeFrom(s: Session, { moment, transforms }: Picture, teleported: readonly number[] = []): void {
  const { clock } = s;
  if (s.reason) return;
  const length = clamp(
    HAND_OVER_DELAYS * (clock.moment - moment),
    BLEND_SECONDS * clock.rate,
    MAX_HAND_OVER_SECONDS * clock.rate,
  );
  for (const r of teleported.flatMap((id) => s.replicas.get(id) ?? [])) {
    transforms.delete(r);
    r.fade = undefined;
  }
  enterDueSpaces(s);
  // A child is drawn on its parent, fade and all.
  for (const [r, before] of [...transforms].sort(([a], [b]) => drawnDepth(a) - drawnDepth(b))) {
    if (r.gone) continue;
    r.fade = { difference: difference(before, drawn(s, r)), start: clock.now, length, notBefore: 0 };
  }
}
