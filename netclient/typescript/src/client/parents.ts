import { teleports } from "../drawing/track.js";
import { difference, onParent, shifted, type Transform, transformOf } from "../drawing/transform.js";
import { clamped, compose, quat, vec3 } from "../state/geometry.js";
import type { ObjectRecord, Rebase } from "../wire/frame.js";
import { MAX_ANCESTORS, TRANSFORM_SLOT } from "../wire/protocol.js";
import { faded, handOver } from "./handover.js";
import { drawn } from "./interpolate.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { depthOf, drawnSpace, relate } from "./spaces.js";
import { noteWrite, ownedSlot } from "./writes.js";

/** Follows the head of a record. A whole transform says in whose space the baseline is from here on. */
export function applyRelation(s: Session, r: Replica, record: ObjectRecord): void {
  if (!r.family && !record.related) return;
  // The parent is drawn with a delay, so what the client drives is now drawn ahead or behind.
  if (r.drawnAtOnce) handOver(s, r, () => relink(s, r, record));
  else relink(s, r, record);
}

function relink(s: Session, r: Replica, { parent: id, motion, rebase }: ObjectRecord): void {
  const parent = s.replicas.get(id);
  if (parent) relate(r);
  if (id && !parent)
    r.orphan(); // a timeline has not delayed the despawn of a parent that the client owned
  else if (motion) r.link(parent);
  if (rebase && r.locallyOwned && r.movedLocally) applyRebase(s, r, rebase);
}

/** Takes the local pose of an object that the client moves from its old space to its new one. */
function applyRebase(s: Session, r: Replica, { sequence, position: p, rotation: q }: Rebase): void {
  const shift = { position: vec3(p[0], p[1], p[2]), rotation: q.length > 1 ? quat(q[0], q[1], q[2], q[3]) : q[0] };
  const { position, rotation } = compose(shift, r.local, s.plane);
  r.place({ position: clamped(position), rotation });
  ownedSlot(r, TRANSFORM_SLOT).sequence = sequence;
  noteWrite(s, r, TRANSFORM_SLOT); // so that the server can forget the old space
}

/** Follows a frame, and makes the fades that children began in it go by where their parents are drawn in the end. */
export function refade(s: Session): void {
  const blended = s.respacing.blended ?? [];
  s.respacing.blended = undefined;
  // The first that was seen of each counts.
  for (const [r, seen] of blended.reverse().sort(([a], [b]) => drawnDepth(a) - drawnDepth(b))) {
    if (r.fade?.start === s.clock.now) r.fade.difference = difference(seen, drawn(s, r));
  }
}

/** Returns the replica that an object is drawn on. */
const drawnParent = (r: Replica): Replica | undefined => (r.drawnAtOnce ? r.parent : drawnSpace(r)[0]);

export const drawnDepth = (r: Replica): number => depthOf(r, drawnParent);

/** Takes how an object is drawn in its space to the world. */
export function placeInWorld(s: Session, r: Replica, inSpace: Transform, depth: number): Transform {
  const parent = drawnParent(r);
  // What the client moves changes its space before the others do, which can close a cycle for a moment.
  if (parent && depth === MAX_ANCESTORS) return transformOf(r.pose, s.plane);
  const transform = parent ? onParent(faded(s, parent, depth + 1), inSpace) : inSpace;
  const gap = r.family?.gap;
  const { moment } = s.clock;
  if (r.drawnAtOnce || !gap || moment >= gap.end || teleports(r.track, Math.floor(gap.start), Math.floor(moment))) {
    return transform;
  }
  return shifted(transform, gap.difference, Math.min((gap.end - moment) / (gap.end - gap.start), 1));
}
