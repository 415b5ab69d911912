import type { BitReader } from "./bits.js";
import {
  ageOf,
  axisAt,
  bitsOf,
  type Lead,
  type Motion,
  quaternionTurn,
  SINCE,
  type Turn,
  V,
  YAW_STEPS,
} from "./motion.js";

const MOVE_DRIFT = 1;
const MOVE_VELOCITY = 2;
const MOVE_NONE = 3;
const MOVE_STOP = 4;
/** Stands in the place of a move rule: a lead follows, and then the update. */
export const MOVE_LEAD = 5;

const TURN_COARSE = 0;
const TURN_NONE = 1;
const TURN_FINE = 2;
const TURN_TILT = 3;
const TURN_WHOLE = 4;

/** Corrects the transform of one object by a few bits. */
export interface Update {
  id: number;
  move: number;
  turn: number;
  /** For a change of velocity, a bit for each axis that it corrects. */
  axes: number;
  /** Three offsets, three changes of velocity, and the three numbers of the turn. */
  numbers: number[];
}

const ANGLES = 6;

export function readLead(b: BitReader, id: number): Lead {
  const offset = [b.signed(3), b.signed(3), b.signed(3)];
  return b.bits(1)
    ? { id, offset, yaw: 0, tilt: quaternionTurn(b.bits(32)) }
    : { id, offset, yaw: b.signed(0), tilt: 0 };
}

/** Reads an update, whose move rule has been read. */
export function readUpdate(b: BitReader, id: number, move: number): Update {
  const turn = b.unary(TURN_WHOLE);
  const axes = move === MOVE_VELOCITY ? b.bits(3) : move === MOVE_NONE ? 0 : 7;
  const numbers = [0, 0, 0, 0, 0, 0, 0, 0, 0];
  for (let axis = 0; axis < 3; axis++) {
    if (!((axes >> axis) & 1)) continue;
    numbers[axis] = b.signed(0);
    if (move === MOVE_VELOCITY) numbers[V + axis] = b.signed(6);
  }
  if (turn === TURN_WHOLE) numbers[ANGLES] = b.bits(32) | 0;
  else if (turn === TURN_TILT) for (let i = 0; i < 3; i++) numbers[ANGLES + i] = b.signed(3);
  else if (turn !== TURN_NONE) numbers[ANGLES] = b.signed(turn === TURN_COARSE ? 4 : 3);
  return { id, move, turn, axes, numbers };
}

/** Returns a baseline's motion as an update leaves it. */
export function applyMove({ move, axes, numbers }: Update, was: Motion, level: number, tick: number): Motion {
  if (!axes) return was;
  const m = was.slice();
  const period = 1 << level;
  const speed = Math.max(Math.abs(m[V]), Math.abs(m[V + 1]), Math.abs(m[V + 2]));
  const unit = level ? Math.max(1, Math.floor((speed * period) / 4096)) : 1;
  for (let axis = 0; axis < 3; axis++) {
    const v = m[V + axis];
    let offset = numbers[axis];
    let change = move === MOVE_STOP ? -v : numbers[V + axis];
    if (move <= MOVE_DRIFT ? !offset : !((axes >> axis) & 1)) continue;
    if (move <= MOVE_DRIFT) {
      const ticks = move === MOVE_DRIFT ? 2 * period + (v && ageOf(was, axis, tick)) : period;
      offset *= move === MOVE_DRIFT ? unit : 2 * unit;
      change = Math.trunc((256 * offset) / ticks);
    }
    m[axis] = axisAt(was, axis, tick) + offset;
    m[V + axis] = (v + change) | 0;
    m[SINCE + axis] = tick;
  }
  return m;
}

/** Returns a baseline's rotation as an update leaves it. */
export function applyTurn({ turn: rule, numbers }: Update, was: Turn, level: number): Turn {
  if (rule === TURN_NONE) return was;
  if (rule <= TURN_FINE) {
    const shift = rule === TURN_FINE ? 0 : level ? 3 : 1;
    return (((Math.max(was, 0) >> shift) + numbers[ANGLES]) << shift) & (YAW_STEPS - 1);
  }
  if (rule === TURN_WHOLE) return quaternionTurn(numbers[ANGLES]);
  const bits = bitsOf(was);
  let packed = bits >>> 30;
  for (let i = 0; i < 3; i++) packed = (packed << 10) | (((bits >>> (20 - 10 * i)) + numbers[ANGLES + i]) & 1023);
  return quaternionTurn(packed);
}
