import { clamp } from "../lists.js";
import { axisAt, bitsOf, type Motion, SPIN_STEPS, type Turn, YAW_STEPS } from "../wire/motion.js";

/** A point or a direction. */
export interface Vec3 {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** A rotation. */
export interface Quat extends Vec3 {
  readonly w: number;
}

/** The ground. A yaw turns about +Y on "xz", and about +Z on "xy". */
export type Plane = "xz" | "xy";

/** A yaw about the plane's up axis, or a unit quaternion. */
export type Rotation = number | Quat;

/** A position and a rotation, in the world or in a parent's space. */
export interface Pose {
  readonly position: Vec3;
  readonly rotation: Rotation;
}

/** Bounds every coordinate and yaw. */
export const MAX_COORDINATE = 1e9;

export const vec3 = (x: number, y: number, z: number): Vec3 => ({ x, y, z });
export const quat = (x: number, y: number, z: number, w: number): Quat => ({ x, y, z, w });
export const ORIGIN = vec3(0, 0, 0);
export const NO_TURN = quat(0, 0, 0, 1);

export const add = (a: Vec3, b: Vec3): Vec3 => vec3(a.x + b.x, a.y + b.y, a.z + b.z);
export const sub = (a: Vec3, b: Vec3): Vec3 => vec3(a.x - b.x, a.y - b.y, a.z - b.z);
export const scale = (a: Vec3, k: number): Vec3 => vec3(a.x * k, a.y * k, a.z * k);
const cross = (a: Vec3, b: Vec3) => vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);

export function distance(a: Vec3, b: Vec3): number {
  const { x, y, z } = sub(a, b);
  return Math.sqrt(x * x + y * y + z * z);
}

/** The greatest size of a coordinate, or NaN. */
export const extent = (v: Vec3): number => Math.max(Math.abs(v.x), Math.abs(v.y), Math.abs(v.z));
export const inRange = (x: number): boolean => Math.abs(x) <= MAX_COORDINATE;

export function clamped(v: Vec3): Vec3 {
  const limit = (x: number) => clamp(x, -MAX_COORDINATE, MAX_COORDINATE);
  return inRange(extent(v)) ? v : vec3(limit(v.x), limit(v.y), limit(v.z));
}

export const sameVec = (a: Vec3, b: Vec3): boolean => a.x === b.x && a.y === b.y && a.z === b.z;

export const sameRotation = (a: Rotation, b: Rotation): boolean =>
  typeof a === "number" || typeof b === "number" ? a === b : sameVec(a, b) && a.w === b.w;

export const samePose = (a: Pose, b: Pose): boolean =>
  sameVec(a.position, b.position) && sameRotation(a.rotation, b.rotation);

/** Returns a quaternion at length one, if it has a usable length. */
export function unit({ x, y, z, w }: Quat): Quat | undefined {
  const n = Math.sqrt(x * x + y * y + z * z + w * w);
  if (Math.abs(n - 1) < 1e-12) return quat(x, y, z, w);
  return n > 1e-9 && n <= MAX_COORDINATE ? quat(x / n, y / n, z / n, w / n) : undefined;
}

/** Returns the rotation that turns by `r`, and then by `q`. */
export const mul = (q: Quat, r: Quat): Quat =>
  quat(
    q.w * r.x + q.x * r.w + q.y * r.z - q.z * r.y,
    q.w * r.y + q.y * r.w + q.z * r.x - q.x * r.z,
    q.w * r.z + q.z * r.w + q.x * r.y - q.y * r.x,
    q.w * r.w - q.x * r.x - q.y * r.y - q.z * r.z,
  );

export const inverse = (q: Quat): Quat => quat(-q.x, -q.y, -q.z, q.w);

export function rotate(q: Quat, v: Vec3): Vec3 {
  const t = scale(cross(q, v), 2);
  return add(add(v, scale(t, q.w)), cross(q, t));
}

export function quatOf(rotation: Rotation, plane: Plane): Quat {
  if (typeof rotation !== "number") return rotation;
  const [sin, cos] = [Math.sin(rotation / 2), Math.cos(rotation / 2)];
  return plane === "xy" ? quat(0, 0, sin, cos) : quat(0, sin, 0, cos);
}

/** Returns where a rotation turns the plane's forward axis: +Z, or +X on "xy". */
export function facing(rotation: Rotation, plane: Plane): Vec3 {
  const { x, y, z, w } = quatOf(rotation, plane);
  return plane === "xy"
    ? vec3(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y))
    : vec3(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y));
}

export function yawOf(rotation: Rotation, plane: Plane): number {
  if (typeof rotation === "number") return rotation;
  const { x, y, z } = facing(rotation, plane);
  return plane === "xy" ? Math.atan2(y, x) : Math.atan2(x, z);
}

/** Returns where something is whose pose in the space of `outer` is `local`. Two yaws make a yaw. */
export function compose(outer: Pose, local: Pose, plane: Plane): Pose {
  const q = quatOf(outer.rotation, plane);
  const position = add(outer.position, rotate(q, local.position));
  if (typeof outer.rotation !== "number" || typeof local.rotation !== "number") {
    return { position, rotation: unit(mul(q, quatOf(local.rotation, plane))) ?? NO_TURN };
  }
  const yaw = outer.rotation + local.rotation;
  return { position, rotation: inRange(yaw) ? yaw : yaw % (2 * Math.PI) };
}

/** Undoes `compose`: returns the pose in a space of something that is at `pose`. */
export function relative(space: Pose, pose: Pose, plane: Plane): Pose {
  const back = typeof space.rotation === "number" ? -space.rotation : inverse(space.rotation);
  const moved = { position: sub(pose.position, space.position), rotation: pose.rotation };
  return compose({ position: ORIGIN, rotation: back }, moved, plane);
}

export function rotationOf(turn: Turn): Rotation {
  if (turn >= 0) return turn * ((2 * Math.PI) / YAW_STEPS);
  const bits = bitsOf(turn);
  const parts = [20, 10, 0].map((shift) => (((bits >>> shift) & 1023) - 511) / (511 * Math.SQRT2));
  parts.splice(bits >>> 30, 0, Math.sqrt(Math.max(0, 1 - parts.reduceRight((sum, c) => sum + c * c, 0))));
  return unit(quat(parts[0], parts[1], parts[2], parts[3])) ?? NO_TURN;
}

/** Returns the rotation that a spin's yaw, pitch and roll give at a tick. */
export function spinAt(spin: Motion, tick: number, plane: Plane): Rotation {
  const [yaw, pitch, roll] = [0, 1, 2].map(
    (axis) => (axisAt(spin, axis, tick) & (SPIN_STEPS - 1)) / (SPIN_STEPS / (2 * Math.PI)),
  );
  if (!pitch && !roll) return yaw;
  const tilt = mul(quatOf(pitch, "xz"), quat(Math.sin(roll / 2), 0, 0, Math.cos(roll / 2)));
  return mul(quatOf(yaw, plane), plane === "xy" ? tilt : quat(tilt.y, tilt.z, tilt.x, tilt.w));
}
