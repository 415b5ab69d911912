import { BLEND_SECONDS } from "../drawing/clock.js";
import { teleports } from "../drawing/track.js";
import { difference, shifted, type Transform } from "../drawing/transform.js";
import { samePose } from "../state/geometry.js";
import { drawn } from "./interpolate.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { ownTeleportOf } from "./teleports.js";

// An object that changes hands is drawn ahead or behind by about twice the interpolation delay.
// Making that up in twice as long again keeps it between half and one and a half times its speed.
export const HAND_OVER_DELAYS = 4;
export const MAX_HAND_OVER_SECONDS = 1;

/** What remains of the difference between two ways of drawing an object. */
export interface Fade {
  difference?: Transform;
  /** In local ticks. */
  start: number;
  length: number;
  /** The track is not drawn before this tick: a teleport was still to come in it when the object changed hands. */
  notBefore: number;
  /** The tick of the first teleport since it began. */
  endsAt?: number;
}

/** Runs `change`, which gives an object another driver, and fades out the difference in how it is drawn. */
export function handOver(s: Session, r: Replica, change: () => void): void {
  const { server, drawn: moment, rate } = s.clock;
  blend(s, r, Math.min(HAND_OVER_DELAYS * (server - moment), MAX_HAND_OVER_SECONDS * rate), change);
}

/** As `handOver`, for a fade that takes some ticks, or BLEND_SECONDS if that is longer. */
export function blend(s: Session, r: Replica, ticks: number, change: () => void): void {
  if (!r.toldSpawn) {
    change();
    return;
  }
  const { clock } = s;
  const [before, seen] = [drawn(s, r), faded(s, r)];
  const shown = Math.min(shownTick(s, r), s.tick - 1);
  const [undone, answered] = ownTeleportOf(s, r);
  const left = r.fade ? r.fade.start + r.fade.length - clock.now : 0; // which must not be hurried
  change();
  if (r.family) s.respacing.blended?.push([r, seen]);
  if (samePose(drawn(s, r), before)) return;
  const fade: Fade = { start: 0, length: 0, notBefore: Math.floor(momentOf(s, r)) };
  for (const key of r.track)
    if (key.teleport && key.tick <= s.tick) fade.notBefore = Math.max(fade.notBefore, key.tick);
  r.fade = fade;
  if (s.tick > clock.first && !undone && (answered || !teleports(r.track, shown, s.tick))) {
    fade.difference = difference(seen, drawn(s, r));
    fade.start = clock.now;
    fade.length = Math.max(ticks, left, BLEND_SECONDS * clock.rate);
  }
}

/** Returns the tick up to which an object's drawing has had the server's teleports. */
const shownTick = (s: Session, r: Replica): number => (r.drawnAtOnce ? s.tick : Math.floor(momentOf(s, r)));

/** Returns the moment at which an object's track is drawn. */
export const momentOf = (s: Session, r: Replica): number =>
  Math.min(Math.max(s.clock.moment, r.fade?.notBefore ?? 0), r.leavesAt);

/** Returns how an object is drawn, with what remains of its fade. `depth` counts the descendants that ask. */
export function faded(s: Session, r: Replica, depth = 0): Transform {
  const [transform, fade] = [drawn(s, r, depth), r.fade];
  if (!fade?.difference || s.clock.now >= fade.start + fade.length) return transform;
  if ((fade.endsAt ?? Infinity) <= shownTick(s, r) || (r.movedLocally && r.teleporting)) return transform;
  return shifted(transform, fade.difference, 1 - (s.clock.now - fade.start) / fade.length);
}
