import type { Frame, ObjectRecord, Spawn } from "../wire/frame.js";
import { ACCESS_OWNER, ACCESS_TEAM } from "../wire/protocol.js";
import { queueCall } from "./calls.js";
import type { Departure } from "./events.js";
import { handOver } from "./handover.js";
import { noteKeyframe } from "./interpolate.js";
import { applyRelation, refade } from "./parents.js";
import { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { noteSpace, settleSpaces } from "./spaces.js";
import { applyCorrection, revert } from "./writes.js";

/** Says which objects the part of a frame that is being applied brings to its tick. */
export type KeepsUp = (r: Replica) => boolean;

const departures: Departure[] = ["leftView", "unspawned", "destroyed", "leftView"];

/**
 * Changes the client's objects as a frame says, and queues what the listeners are to hear.
 * It throws on a value that its field cannot take, and then leaves the frame half applied.
 */
export function apply(s: Session, frame: Frame, keepsUp?: KeepsUp): void {
  const { notReady, catchUp, player } = frame.status;
  s.tick = frame.tick;
  s.respacing.blended = [];
  for (const update of frame.updates) {
    const r = s.known(update.id);
    r.applyUpdate(update, s.tick);
    follow(s, r, false);
  }
  for (const record of frame.changes) applyRecord(s, s.known(record.id), record);
  if (notReady) {
    dropAll(s, "notReady");
    s.readyCounter = notReady.counter;
    if (notReady.scene !== undefined) {
      s.scene = notReady.scene;
      s.sceneCounter = notReady.sceneCounter;
      s.events.scene = true;
    }
  }
  for (const { id, why } of frame.despawns) drop(s, s.known(id), departures[why]);
  for (const spawn of frame.spawns) applySpawn(s, spawn);
  for (const lead of frame.leads) {
    const r = s.known(lead.id);
    r.lead = lead;
    r.leadTick = s.tick;
    s.leading.add(r);
  }
  for (const { id, access } of frame.access) handOver(s, s.known(id), () => setAccess(s, s.known(id), access));
  if (catchUp) refreshPrivate(s, frame);
  else for (const record of frame.private) applyRecord(s, s.known(record.id), record);
  for (const { id, slot, sequence } of frame.corrections) applyCorrection(s, s.known(id), slot, sequence);
  if (player !== undefined) {
    s.events.oldPlayer = s.player;
    s.player = s.replicas.get(player);
    if (s.player) s.events.reassigned.push(s.player);
  }
  for (const call of frame.calls) queueCall(s, call);
  extrapolate(s, keepsUp);
  followLeads(s, keepsUp);
  if (!s.timeline) settleSpaces(s);
  refade(s);
}

/** Moves an object whose baseline has changed. */
function follow(s: Session, r: Replica, teleport: boolean): void {
  if (!s.timeline) noteKeyframe(s, r, teleport);
  if (!r.locallyOwned) r.follow(s.tick);
  if (!r.listed && r.moves) {
    r.listed = true;
    s.moving.push(r);
  }
}

/** Also follows an object of a type that the client lacks, which may be a parent. */
function applyHead(s: Session, r: Replica, record: ObjectRecord, jumps = false): void {
  if (!s.timeline) noteSpace(s, r, record);
  const moved = r.applyHead(record);
  applyRelation(s, r, record);
  if (moved) follow(s, r, record.teleport || jumps);
}

function applyRecord(s: Session, r: Replica, record: ObjectRecord): void {
  applyHead(s, r, record);
  for (const { field, encoded } of record.values) {
    const bound = r.bound.fields[field];
    if (bound) r.fields.apply(bound.info, encoded.copy());
  }
}

function applySpawn(s: Session, { id, type, born, record }: Spawn): void {
  const held = s.replicas.get(id);
  if (held) {
    applyHead(s, held, record, true);
    adopt(held, record.values, 0);
    return;
  }
  const r = s.timeline?.takeUnspawned(id) ?? new Replica(id, s, s.binding.types[type]);
  r.born = born;
  s.replicas.set(id, r);
  s.sorted = undefined;
  if (r.object) s.events.arriving.push(r);
  applyRecord(s, r, record);
}

/** Brings the fields of one audience to what a catch-up frame has for a newcomer. One that it lacks is zero. */
function adopt(r: Replica, values: ObjectRecord["values"], audience: number): void {
  const encoded = new Map(values.map((value) => [value.field, value.encoded]));
  r.bound.fields.forEach((bound, i) => {
    if (bound?.audience === audience) r.fields.adopt(bound.info, encoded.get(i)?.copy());
  });
}

/** A catch-up frame's private records hold all the private fields of each object whose access it gives. */
function refreshPrivate(s: Session, frame: Frame): void {
  const values = new Map<number, ObjectRecord["values"]>();
  for (const record of frame.private) {
    applyHead(s, s.known(record.id), record);
    const list = values.get(record.id) ?? [];
    list.push(...record.values);
    values.set(record.id, list);
  }
  for (const { id, access } of frame.access) {
    for (const audience of [ACCESS_OWNER, ACCESS_TEAM]) {
      if (access & audience) adopt(s.known(id), values.get(id) ?? [], audience);
    }
  }
}

/** Moves the objects that have a velocity on to this tick. */
function extrapolate({ moving, tick }: Session, keepsUp: KeepsUp | undefined): void {
  let kept = 0;
  for (const r of moving) {
    if (r.follows && (!keepsUp || keepsUp(r))) r.extrapolate(tick);
    r.listed = !r.gone && r.moves;
    if (r.listed) moving[kept++] = r;
  }
  if (kept < moving.length) moving.length = kept;
}

/** Places the objects that have a lead in this tick, or had one in the last. */
function followLeads({ leading, tick }: Session, keepsUp: KeepsUp | undefined): void {
  for (const r of leading) {
    const due = !keepsUp || keepsUp(r);
    if (due && r.follows) r.followLead(tick);
    if (r.gone || (due && r.leadTick !== tick)) leading.delete(r);
  }
}

function drop(s: Session, r: Replica, why: Departure): void {
  s.replicas.delete(r.id);
  s.sorted = undefined;
  if (s.player === r) s.player = undefined;
  r.gone = why;
  r.leaveFamily();
  s.events.left.set(r.id, r);
  s.events.leaving.push(r);
}

export function dropAll(s: Session, why: Departure): void {
  for (const r of s.inOrder()) drop(s, r, why);
}

function setAccess(s: Session, r: Replica, access: number): void {
  const [lost, wasOwned] = [r.access & ~access, r.owned];
  r.access = access;
  for (const bound of r.bound.fields) if (bound && bound.audience & lost) r.fields.forget(bound.info);
  if (r.owned === wasOwned || !r.object) return;
  s.events.reassigned.push(r);
  for (const slot of r.bound.slots.keys()) revert(s, r, slot);
}
