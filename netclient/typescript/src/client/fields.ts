// Interpolated fields.

import { teleports } from "../drawing/track.js";
import { slerp } from "../drawing/transform.js";
import { dropBefore, indexAt, last } from "../lists.js";
import { zeroOf } from "../pack/shape.js";
import { componentsOf, readValue } from "../state/codec.js";
import { type Quat, unit, vec3 } from "../state/geometry.js";
import type { FieldInfo } from "../state/schema.js";
import type { Frame, ObjectRecord } from "../wire/frame.js";
import { KIND_FLOAT32, KIND_QUAT, KIND_VEC3 } from "../wire/protocol.js";
import { momentOf } from "./handover.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";

/** The value that a frame has given a field. */
interface FieldKey {
  readonly tick: number;
  readonly value: unknown;
  /** The value before it is not one that the field had in the tick before. */
  jumps: boolean;
}

/** The recent values of an object's interpolated fields by the client's index, and its access as of the latest frame. */
export interface FieldTracks {
  readonly keys: FieldKey[][];
  access: number;
}

function addKey(s: Session, { keys }: FieldTracks, field: FieldInfo, value: unknown, jumps: boolean): void {
  keys[field.index] ??= [];
  const track = keys[field.index];
  dropBefore(track, s.clock.oldest(s.tick));
  const replaced = last(track)?.tick === s.tick ? track.pop() : undefined;
  track.push({ tick: s.tick, value, jumps: jumps || replaced?.jumps === true });
}

/** Notes the values of interpolated fields in some of the latest frame's records. */
export function trackValues(s: Session, records: readonly ObjectRecord[]): void {
  if (!s.interpolatesFields) return;
  for (const { id, values } of records) {
    const r = s.latest(id);
    if (!r?.fieldTracks) continue;
    for (const { field, encoded } of values) {
      const info = r.bound.fields[field]?.info;
      if (info?.interpolated) addKey(s, r.fieldTracks, info, readValue(encoded.copy(), info.value), false);
    }
  }
}

/** As `trackValues`, for the rest of a frame, where fields start from zero. */
export function trackNewFields(s: Session, frame: Frame): void {
  if (!s.interpolatesFields) return;
  const restart = (r: Replica, tracks: FieldTracks, restarts: (audience: number) => unknown) => {
    for (const bound of r.bound.fields) {
      if (bound?.info.interpolated && restarts(bound.audience))
        addKey(s, tracks, bound.info, zeroOf(bound.info.value.shape), true);
    }
  };
  for (const { id, record } of frame.spawns) {
    const r = s.latest(id);
    if (!r?.type?.fields.some((field) => field.interpolated)) continue;
    const isNew = !r.fieldTracks;
    r.fieldTracks ??= { keys: [], access: 0 };
    restart(r, r.fieldTracks, (audience) => isNew || !audience);
    trackValues(s, [record]);
  }
  for (const { id, access } of frame.access) {
    const r = s.latest(id);
    if (!r?.fieldTracks) continue;
    const kept = frame.status.catchUp ? 0 : r.fieldTracks.access & access;
    r.fieldTracks.access = access;
    restart(r, r.fieldTracks, (audience) => audience & ~kept);
  }
  trackValues(s, frame.private);
}

/** Returns a field's value at the moment that is drawn. It jumps when the object's transform does. */
export function drawField(s: Session, r: Replica, field: FieldInfo): unknown {
  const { predicted } = r;
  const { kind } = field.value;
  const i = predicted?.fields.indexOf(field) ?? -1;
  if (predicted && i >= 0)
    return mix(kind, predicted.from.values[i], predicted.to.values[i], s.prediction?.clock.phase ?? 1);
  const track = r.fieldTracks?.keys[field.index];
  if (!track || (r.owned && field.ownerWrites) || (predicted && field.predicted)) return r.fields.values[field.index];
  const moment = momentOf(s, r);
  const tick = Math.floor(moment);
  const at = indexAt(track, tick);
  const [key, next] = [track[at], track.at(at + 1)];
  if (moment === tick || next?.tick !== tick + 1 || next.jumps || teleports(r.track, tick, tick + 1)) return key.value;
  return mix(kind, key.value, next.value, moment - tick);
}

/** Returns the value a fraction of the way from `a` to `b`, or `a` if there is nothing between them. */
function mix(kind: number, a: unknown, b: unknown, fraction: number): unknown {
  if (kind === KIND_QUAT) {
    const [from, to] = [unit(a as Quat), unit(b as Quat)];
    return from && to ? slerp(from, to, fraction) : a;
  }
  const to = componentsOf(kind, b);
  const mixed = componentsOf(kind, a).map((from, i) => from + (to[i] - from) * fraction);
  if (!mixed.every(Number.isFinite)) return a;
  return kind === KIND_VEC3
    ? vec3(mixed[0], mixed[1], mixed[2])
    : kind === KIND_FLOAT32
      ? Math.fround(mixed[0])
      : mixed[0];
}
