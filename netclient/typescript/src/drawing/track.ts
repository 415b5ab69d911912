// Turns the baselines that a client was sent into the transforms that it draws. A server that
// rewinds does the same with the same baselines, and so gets the same result.

import { dropBefore, indexAt, last } from "../lists.js";
import type { World } from "../state/entity.js";
import { add, type Quat, quatOf, rotationOf, scale, spinAt, sub, type Vec3, vec3 } from "../state/geometry.js";
import { ageOf, type Motion, SINCE, type Turn, V } from "../wire/motion.js";
import { slerp, type Transform, towards } from "./transform.js";

/** The most ticks that the drawing takes to join a faster rate. */
export const MAX_CATCH_UP = 8;

/** The baseline that a frame has given an object. */
export interface Keyframe {
  readonly tick: number;
  readonly motion: Motion;
  readonly turn: Turn;
  readonly spin: Motion | undefined;
  readonly level: number;
  teleport: boolean;
  /**
   * At a slow rate the baseline before has strayed, so the drawing joins this one over several ticks:
   * from where it was in the tick before, to exactly this baseline at the tick `until`.
   */
  easing: { until: number; gap: Vec3; from: Quat | undefined } | undefined;
}

/** An object's recent keyframes, oldest first. */
export type Track = Keyframe[];

/** Appends a keyframe, in place of one of the same tick. It may drop those that no tick from `oldest` on needs. */
export function addKeyframe(track: Track, key: Keyframe, oldest: number, world: World): void {
  dropBefore(track, Math.min(oldest, key.tick - 1));
  if (track.length && last(track).tick === key.tick && track.pop()?.teleport) key.teleport = true;
  if (track.length && !key.teleport) ease(key, last(track), world);
  track.push(key);
}

/** Whether two baselines are equal, but for since when an axis has stood still. */
function restates(a: Keyframe, b: Keyframe): boolean {
  const equal = (x: number, i: number) => x === b.motion[i] || (i >= SINCE && !a.motion[i - SINCE + V]);
  return a.turn === b.turn && a.level === b.level && !a.spin === !b.spin && a.motion.every(equal);
}

function ease(key: Keyframe, before: Keyframe, world: World): void {
  const previous = key.tick - 1;
  const earlier = before.easing;
  if (!earlier && !key.level && !before.level) return;
  if (restates(key, before)) {
    // The baseline is only stated again, or the spin corrected, so the easing goes on.
    if (!earlier) return;
    const from = earlier.from && !key.spin ? keyframeAt(before, previous, world).rotation : undefined;
    key.easing = { until: earlier.until, gap: scale(earlier.gap, easingLeft(before, previous)), from };
    return;
  }
  const catchUp = Math.min(Math.max(earlier?.until ?? 0, previous + (1 << before.level)), previous + MAX_CATCH_UP);
  const until = Math.max(previous + (1 << key.level), catchUp);
  if (until <= key.tick) return;
  const was = keyframeAt(before, previous, world);
  const [now, next] = [glide(key.motion, key.tick, world), glide(key.motion, key.tick + 1, world)];
  // A spin comes at the full rate.
  const from = key.spin && before.spin ? undefined : was.rotation;
  key.easing = { until, gap: sub(was.position, sub(now, sub(next, now))), from };
}

function easingLeft({ easing, tick: start }: Keyframe, tick: number): number {
  return easing && tick < easing.until ? (easing.until - tick) / (easing.until - start + 1) : 0;
}

/** Returns a position without the rounding to whole quanta, which would make a slow object judder. */
function glide(m: Motion, tick: number, world: World): Vec3 {
  const perUnit = 1 / world.quantum;
  const at = (axis: number) => (m[axis] + (m[V + axis] * ageOf(m, axis, tick)) / 256) / perUnit;
  return vec3(at(0), at(1), at(2));
}

function keyframeAt(key: Keyframe, tick: number, world: World): Transform {
  const position = glide(key.motion, tick, world);
  const rotation = quatOf(key.spin ? spinAt(key.spin, tick, world.plane) : rotationOf(key.turn), world.plane);
  const left = easingLeft(key, tick);
  if (!key.easing || !left) return { position, rotation };
  const { gap, from } = key.easing;
  return { position: add(position, scale(gap, left)), rotation: from ? slerp(rotation, from, left) : rotation };
}

/** Whether the object teleports after one tick, up to and including another. */
export function teleports(track: Track, after: number, until: number): boolean {
  for (let i = indexAt(track, until); i >= 0 && track[i].tick > after; i--) {
    if (track[i].teleport && track[i].tick <= until) return true;
  }
  return false;
}

/** Returns the transform at a tick. Before the first keyframe, the object waits where that puts it. */
export function trackAt(track: Track, tick: number, world: World): Transform {
  const key = track[indexAt(track, tick)];
  return keyframeAt(key, Math.max(tick, key.tick), world);
}

/** Returns the transform at a moment between two ticks. A teleport does not slide. */
export function trackBetween(track: Track, moment: number, world: World): Transform {
  const tick = Math.floor(moment);
  const fraction = teleports(track, tick, tick + 1) ? 0 : moment - tick;
  return towards(trackAt(track, tick, world), trackAt(track, tick + 1, world), fraction);
}
