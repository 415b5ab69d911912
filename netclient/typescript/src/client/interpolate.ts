import { addKeyframe, MAX_CATCH_UP, type Track, teleports, trackAt, trackBetween } from "../drawing/track.js";
import { type Transform, towards, transformOf } from "../drawing/transform.js";
import { add, scale, sub } from "../state/geometry.js";
import { momentOf } from "./handover.js";
import { placeInWorld } from "./parents.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { drawnSpace } from "./spaces.js";
import { heardTeleport } from "./teleports.js";

/** Returns an object's transform as whoever drives it has it drawn. */
export function drawn(s: Session, r: Replica, depth = 0): Transform {
  const { predicted } = r;
  const inSpace = predicted
    ? towards(transformOf(predicted.from, s.plane), transformOf(predicted.to, s.plane), s.prediction?.clock.phase ?? 1)
    : r.movedLocally
      ? transformOf(r.local, s.plane)
      : drawTrack(s, r);
  return r.family ? placeInWorld(s, r, inSpace, depth) : inSpace;
}

/** Returns the transform that an object's track gives, with what remains of earlier guesses. */
function drawTrack(s: Session, r: Replica): Transform {
  const { clock } = s;
  const moment = momentOf(s, r);
  const [, track] = drawnSpace(r);
  const known = Math.max(clock.known, r.fade?.notBefore ?? 0); // a fade may start in a frame that the clock lacks
  let transform = transformAt(s, track, moment, known);
  for (let i = clock.guesses.length - 1; i >= 0; i--) {
    const guess = clock.guesses[i];
    if (teleports(track, guess.from, Math.min(Math.floor(moment), known))) break;
    transform = towards(transform, transformAt(s, track, moment, guess.from), clock.weight(guess));
  }
  return transform;
}

/** Returns the transform at a moment, going by the frames up to the tick `known`. */
function transformAt(s: Session, track: Track, moment: number, known: number): Transform {
  const ahead = moment - known;
  if (ahead < 0) return trackBetween(track, moment, s);
  const latest = trackAt(track, known, s);
  if (!ahead || known <= s.clock.first || teleports(track, known - 1, known)) return latest;
  // The baseline's own velocity is no guide: an object that steers has none.
  const step = sub(latest.position, trackAt(track, known - 1, s).position);
  return { position: add(latest.position, scale(step, ahead)), rotation: latest.rotation };
}

/** Notes the baseline that the latest frame has given an object. */
export function noteKeyframe(s: Session, r: Replica, teleport: boolean): void {
  const { motion, turn, spin, level } = r.latest;
  // A teleport ends a child's gap, and must be remembered for as long as that would last.
  const oldest = s.clock.oldest(s.tick) - (r.family ? MAX_CATCH_UP + 1 : 0);
  addKeyframe(r.track, { tick: s.tick, motion, turn, spin, level, teleport, easing: undefined }, oldest, s);
  if (teleport) heardTeleport(s, r);
}
