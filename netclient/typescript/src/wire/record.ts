import { malformed } from "../errors.js";
import { BitReader } from "./bits.js";
import type { Frame, ObjectRecord, Rebase } from "./frame.js";
import type { TypeSpec } from "./handshake.js";
import { AT_ORIGIN, type Motion, quaternionTurn, SINCE, type Turn, V, YAW_STEPS } from "./motion.js";
import { KIND_FLOAT32, KIND_FLOAT64, KIND_NONE, KIND_QUAT, KIND_STRING, KIND_VEC3, MAX_LEVEL } from "./protocol.js";
import { Reader } from "./reader.js";
import { readLead } from "./update.js";

const MASK_TRANSFORM = 1;
const MASK_EXTRAS = 2;
const FIRST_FIELD_BIT = 2;

const EXTRA_TELEPORT = 1;
const EXTRA_LEVEL = 2;
const EXTRA_TEAM = 4;
const EXTRA_SCENE = 8;
const EXTRA_LEAD = 16;
const EXTRA_RELATION = 32;

const RELATION_PARENT = 1;
const RELATION_SPIN = 2;
const RELATION_ENDS_SPIN = 4;
const RELATION_REBASE = 8;
const RELATION_QUATERNION = 16;

/** Is beyond any distance between two spaces. */
const MAX_REBASE = 1e12;

function readTransform(r: Reader, tick: number): [Motion, Turn] {
  const parts = r.byte();
  if (parts & (parts >> 1) & 0b01010101) malformed(`a transform has the unknown parts ${parts}`);
  const motion = AT_ORIGIN.slice();
  for (let axis = 0; axis < 3; axis++) {
    const part = (parts >> (2 * axis)) & 3;
    if (part) motion[axis] = r.svar();
    if (part !== 2) continue;
    motion[V + axis] = r.svar() | 0;
    motion[SINCE + axis] = tick - r.uvar();
  }
  const rotation = parts >> 6;
  return [motion, rotation === 2 ? quaternionTurn(r.u32()) : rotation && r.below(YAW_STEPS, "a yaw")];
}

function readRebase(r: Reader, quaternion: boolean): Rebase {
  const read = (length: number) =>
    Array.from({ length }, () => {
      const x = r.f64();
      return Math.abs(x) <= MAX_REBASE ? x : malformed(`a change of space has the number ${x}`);
    });
  const rebase = { sequence: r.uvar(), position: read(3), rotation: read(quaternion ? 4 : 1) };
  if (quaternion && Math.abs(Math.hypot(...rebase.rotation) ** 2 - 1) > 1e-6) {
    malformed("a change of space has no unit quaternion");
  }
  return rebase;
}

/** The objects that the client holds, by netId. */
type Held = ReadonlyMap<number, unknown>;

function readRelation(r: Reader, record: ObjectRecord, tick: number, held: Held): void {
  const parts = r.byte();
  if (parts >= 2 * RELATION_QUATERNION) malformed(`a relation has the unknown parts ${parts}`);
  if (parts & RELATION_PARENT) {
    record.parent = r.uvar();
    if (!record.motion || record.parent === record.id || !held.has(record.parent)) {
      malformed(`object ${record.id} cannot be attached to object ${record.parent}`);
    }
  }
  record.related = true;
  record.spin = parts & RELATION_SPIN ? readTransform(r, tick)[0] : parts & RELATION_ENDS_SPIN ? null : undefined;
  if (parts & RELATION_REBASE) record.rebase = readRebase(r, (parts & RELATION_QUATERNION) !== 0);
}

function skipValue(r: Reader, kind: number): void {
  if (kind >= KIND_STRING) r.skip(r.uvar());
  else if (kind === KIND_FLOAT32) r.skip(4);
  else if (kind >= KIND_FLOAT64) r.skip(kind === KIND_QUAT ? 32 : kind === KIND_VEC3 ? 24 : 8);
  else if (kind !== KIND_NONE) r.uvar();
}

/** Reads a mask, and the parts that it lists. What a spawn leaves out is zero. */
export function readRecord(
  r: Reader,
  frame: Frame,
  id: number,
  type: TypeSpec,
  held: Held,
  spawn = false,
): ObjectRecord {
  const maskStart = r.at;
  const head = r.peek();
  while (r.byte() > 127);
  const maskEnd = r.at;
  const afresh = spawn && frame.status.catchUp === true;
  const record: ObjectRecord = {
    id,
    motion: spawn ? AT_ORIGIN : undefined,
    turn: 0,
    parent: 0,
    teleport: false,
    level: spawn ? 0 : undefined,
    team: spawn ? 0 : undefined,
    scene: spawn ? "" : undefined,
    spin: afresh ? null : undefined,
    rebase: undefined,
    related: afresh,
    values: [],
  };
  if (head & MASK_TRANSFORM) [record.motion, record.turn] = readTransform(r, frame.tick);
  if (head & MASK_EXTRAS) {
    const extras = r.byte();
    if (extras >= 2 * EXTRA_RELATION) malformed(`a record has the unknown extras ${extras}`);
    record.teleport = (extras & EXTRA_TELEPORT) !== 0;
    if (extras & EXTRA_LEVEL) record.level = r.below(MAX_LEVEL + 1, "a rate level");
    if (extras & EXTRA_TEAM) record.team = r.svar() | 0;
    if (extras & EXTRA_SCENE) record.scene = r.text();
    if (extras & EXTRA_LEAD) frame.leads.push(readLead(new BitReader(r), id));
    if (extras & EXTRA_RELATION) readRelation(r, record, frame.tick, held);
  }
  for (let at = maskStart; at < maskEnd; at++) {
    for (let bits = r.data[at] & 127; bits; bits &= bits - 1) {
      const field = 7 * (at - maskStart) + 31 - Math.clz32(bits & -bits) - FIRST_FIELD_BIT;
      if (field < 0) continue;
      if (field >= type.fields.length) malformed(`a ${type.name} has no field ${field}`);
      const start = r.at;
      skipValue(r, type.fields[field].layout[0]);
      record.values.push({ field, encoded: new Reader(r.data, start, r.at) });
    }
  }
  return record;
}
