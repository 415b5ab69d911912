import {
  add,
  inverse,
  mul,
  NO_TURN,
  type Plane,
  type Pose,
  type Quat,
  quat,
  quatOf,
  rotate,
  scale,
  sub,
  unit,
  type Vec3,
} from "../state/geometry.js";

/** Where an object is drawn, and how it is turned. */
export interface Transform {
  readonly position: Vec3;
  readonly rotation: Quat;
}

export const transformOf = ({ position, rotation }: Pose, plane: Plane): Transform => ({
  position,
  rotation: quatOf(rotation, plane),
});

/** Turns from `a` to `b` the short way, at a steady rate. */
export function slerp(a: Quat, b: Quat, t: number): Quat {
  const dot = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  const angle = Math.acos(Math.min(Math.abs(dot), 1));
  const wa = angle > 1e-4 ? Math.sin((1 - t) * angle) : 1 - t;
  const wb = Math.abs(angle > 1e-4 ? Math.sin(t * angle) : t) * (dot < 0 ? -1 : 1);
  return unit(quat(wa * a.x + wb * b.x, wa * a.y + wb * b.y, wa * a.z + wb * b.z, wa * a.w + wb * b.w)) ?? a;
}

/** Returns the transform a fraction of the way from `a` to `b`. */
export const towards = (a: Transform, b: Transform, fraction: number): Transform => ({
  position: add(a.position, scale(sub(b.position, a.position), fraction)),
  rotation: slerp(a.rotation, b.rotation, fraction),
});

/** Returns where something is drawn whose transform in a parent's space is `local`. */
export const onParent = (parent: Transform, local: Transform): Transform => ({
  position: add(parent.position, rotate(parent.rotation, local.position)),
  rotation: mul(parent.rotation, local.rotation),
});

/** Returns what takes `after` back to `before`. */
export const difference = (before: Transform, after: Transform): Transform => ({
  position: sub(before.position, after.position),
  rotation: mul(before.rotation, inverse(after.rotation)),
});

/** Returns a transform with a share of a `difference`. */
export const shifted = (t: Transform, by: Transform, share: number): Transform => ({
  position: add(t.position, scale(by.position, share)),
  rotation: mul(slerp(NO_TURN, by.rotation, share), t.rotation),
});
