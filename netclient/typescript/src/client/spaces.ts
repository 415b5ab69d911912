// A child's track is in its parent's space, and is drawn on top of the parent as that is drawn, so it
// cannot jitter against it. A server that rewinds works out the same drawing.

import { MAX_CATCH_UP, type Track, teleports } from "../drawing/track.js";
import { difference, type Transform } from "../drawing/transform.js";
import { malformed } from "../errors.js";
import { ascending, indexAt, last } from "../lists.js";
import type { ObjectRecord } from "../wire/frame.js";
import { MAX_ANCESTORS } from "../wire/protocol.js";
import { drawn } from "./interpolate.js";
import { drawnDepth } from "./parents.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";

/** The space that the keyframes are in from a tick on: a parent's, or the world's. */
interface Space {
  parent: Replica | undefined;
  readonly since: number;
}

/** What is kept of a replica that has been a child. */
export interface Family {
  /** Those of its track, from the one that is drawn to the latest. */
  readonly spaces: Space[];
  /** The difference from its drawing in the space before those, which fades between two moments. */
  gap: { readonly difference: Transform; readonly start: number; readonly end: number } | undefined;
}

/** The replicas whose spaces need attention. */
export class Respacing {
  /** The parent that the frame at hand has stated for each. */
  readonly noted = new Map<Replica, Replica | undefined>();
  /** They have several spaces. */
  readonly waiting = new Set<Replica>();
  /** While a frame is applied: the children that start a fade in it, and how they were drawn before. */
  blended: [Replica, Transform][] | undefined;
  /** The one that was drawn at the last `enterDueSpaces`. */
  moment = 0;
}

export function relate(r: Replica): Family {
  r.family ??= { spaces: [{ parent: undefined, since: 0 }], gap: undefined };
  return r.family;
}

/** Returns an object's parent as of the latest frame. */
export const latestParent = (r: Replica): Replica | undefined => r.family && last(r.family.spaces).parent;

/** Returns the parent that an object's track is drawn on, and the keyframes in its space. */
export function drawnSpace(r: Replica): [Replica | undefined, Track] {
  if (!r.family) return [undefined, r.track];
  const { spaces } = r.family;
  for (const [i, { parent, since }] of spaces.entries()) {
    const until = spaces[i + 1]?.since ?? Infinity;
    const track = r.track.filter((key) => key.tick >= since && key.tick < until);
    if (track.length) return [parent, track];
  }
  return [undefined, r.track];
}

/** Counts an object's ancestors, up to one more than are allowed. */
export function depthOf(r: Replica, parentOf: (r: Replica) => Replica | undefined): number {
  let depth = 0;
  for (let above = parentOf(r); above && depth <= MAX_ANCESTORS; above = parentOf(above)) depth++;
  return depth;
}

/** Takes from a whole transform, as it arrives, in whose space it is. */
export function noteSpace(s: Session, r: Replica, { motion, parent }: ObjectRecord): void {
  if (!motion || !(r.family || parent)) return;
  relate(r);
  s.respacing.noted.set(r, s.latest(parent));
}

/** Follows a frame's keyframes. Only then is it known which objects have changed their space. */
export function settleSpaces(s: Session): void {
  const { noted, waiting } = s.respacing;
  if (!noted.size) return;
  for (const [r, parent] of noted) {
    if (parent === latestParent(r)) continue;
    const { spaces } = relate(r);
    last(r.track).easing = undefined; // it is not to be joined to the keyframes of another space
    if (r.track.length === 1) spaces[0].parent = parent;
    else if (spaces.push({ parent, since: s.tick }) === 2) waiting.add(r);
  }
  for (const r of noted.keys()) {
    if (depthOf(r, latestParent) > MAX_ANCESTORS) malformed(`object ${r.id} is in a cycle, or has too many ancestors`);
  }
  noted.clear();
}

/**
 * Follows the clock's advance, and passes each object's drawing to its next space in the tick before the
 * change. One that teleports waits for the change.
 */
export function enterDueSpaces(s: Session): void {
  const { clock, respacing } = s;
  const [earlier, moment, actual] = [respacing.moment, clock.moment, clock.drawn];
  respacing.moment = moment;
  if (!respacing.waiting.size) return;
  const due = new Map<number, Replica[]>();
  for (const r of respacing.waiting) {
    for (const next of relate(r).spaces.slice(1)) {
      if (moment < next.since - 1 || (moment < next.since && cutsTo(r, next))) break;
      if (!due.get(next.since)?.push(r)) due.set(next.since, [r]);
    }
  }
  for (const tick of [...due.keys()].sort(ascending)) {
    // The gaps go by the moment of the change, and not by when the game happens to draw.
    clock.drawn = Math.max(tick - 1, earlier);
    pass(s, tick, due.get(tick) ?? []);
  }
  clock.drawn = actual;
  for (const r of respacing.waiting) if (relate(r).spaces.length === 1) respacing.waiting.delete(r);
}

/** Whether an object or its new parent teleports as it enters a space. */
const cutsTo = (r: Replica, { parent, since }: Space): boolean =>
  [r, parent].some((either) => either && teleports(either.track, since - 1, since));

/** Passes objects to the spaces that they enter in one tick, at the clock's moment. */
function pass(s: Session, tick: number, replicas: Replica[]): void {
  const { moment, first } = s.clock;
  const passages = replicas.map((r) => ({ r, family: relate(r), before: drawn(s, r), strayed: strays(r, moment) }));
  for (const { family } of passages) {
    family.spaces.shift();
    family.gap = undefined;
  }
  // A gap goes by the parent's. It is a tick's motion, and lasts a tick, unless a drawing strays.
  for (const { r, family, before, strayed } of passages.sort((a, b) => drawnDepth(a.r) - drawnDepth(b.r))) {
    if (tick <= first || r.drawnAtOnce || cutsTo(r, family.spaces[0])) continue;
    const long = strayed || moment > tick - 1 || strays(r, moment);
    family.gap = {
      difference: difference(before, drawn(s, r)),
      start: moment,
      end: moment + 1 + (long ? MAX_CATCH_UP : 0),
    };
  }
}

/**
 * Whether an object may be drawn far from where the server had it: it or an ancestor is moved by a
 * client, comes at a slow rate, or has yet to close a gap.
 */
function strays(r: Replica | undefined, moment: number, depth = 0): boolean {
  if (!r || depth > MAX_ANCESTORS) return false;
  const [parent, track] = drawnSpace(r);
  const slow = track[indexAt(track, moment)].level > 0;
  return (
    r.bound.ownerMoves ||
    !!r.predicted ||
    slow ||
    moment + 1 < (r.family?.gap?.end ?? 0) ||
    strays(parent, moment, depth + 1)
  );
}
