/**
 * The dead-reckoning baseline that a server and its observers share. For axis `i` it has the position
 * in quanta at `i`, the velocity in 1/256 of a quantum a tick at `V + i`, and the tick of the last
 * correction at `SINCE + i`. A motion that a baseline has held is never changed.
 */
export type Motion = readonly number[];

export const V = 3;
export const SINCE = 6;
export const AT_ORIGIN: Motion = [0, 0, 0, 0, 0, 0, 0, 0, 0];

export const ageOf = (m: Motion, axis: number, tick: number): number => (tick - m[SINCE + axis]) >>> 0;

/** Returns one coordinate at a tick, in whole quanta. The age is split to keep the product exact. */
export function axisAt(m: Motion, axis: number, tick: number): number {
  const v = m[V + axis];
  if (!v) return m[axis];
  const age = ageOf(m, axis, tick);
  return m[axis] + v * (age >>> 8) + Math.floor((v * (age & 255) + 128) / 256);
}

export const isMoving = (m: Motion): boolean => (m[V] | m[V + 1] | m[V + 2]) !== 0;

/** A rotation as it travels: a yaw in steps, or below zero a packed quaternion. */
export type Turn = number;

export const YAW_STEPS = 1024;
export const SPIN_STEPS = 1 << 20;

export const quaternionTurn = (bits: number): Turn => -1 - (bits >>> 0);

/** Returns the 32 bits of a turn of either kind. */
export const bitsOf = (turn: Turn): number => (turn < 0 ? -1 - turn : turn);

/** How far an object is ahead of its baseline in one tick. */
export interface Lead {
  id: number;
  offset: number[];
  yaw: number;
  /** The whole rotation, if it is a quaternion, and else 0. */
  tilt: Turn;
}

export const turnWithLead = (turn: Turn, lead: Lead): Turn =>
  lead.tilt || (turn < 0 ? turn : (turn + lead.yaw) & (YAW_STEPS - 1));
