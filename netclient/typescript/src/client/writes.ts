import { CloseError } from "../errors.js";
import { extent, MAX_COORDINATE, scale } from "../state/geometry.js";
import { FIRST_FIELD_SLOT, IN_WRITES, TRANSFORM_SLOT } from "../wire/protocol.js";
import { payload, Writer } from "../wire/writer.js";
import { blend } from "./handover.js";
import { transmit } from "./outbox.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { sentTeleport } from "./teleports.js";

/** The state of one slot that the client writes while it owns the object. */
export interface OwnedSlot {
  /** The number of the server's last correction. */
  sequence: number;
  /** The last tick whose frame set off the slot's hooks. */
  hookedAt: number;
  writtenAt: number;
  unsent: boolean;
}

/** The slots that the game has written since they were last sent. */
export class Writes {
  waiting: [Replica, slot: number][] = [];
  sentAt = -Infinity;
  sentTick = 0;
}

export function ownedSlot(r: Replica, slot: number): OwnedSlot {
  r.ownedSlots ??= [];
  r.ownedSlots[slot] ??= { sequence: 0, hookedAt: 0, writtenAt: 0, unsent: false };
  return r.ownedSlots[slot];
}

/** Returns a slot to the server's value, if it is one that an owner writes. */
export function revert(s: Session, r: Replica, slot: number): void {
  const field = r.type?.fields[slot - FIRST_FIELD_SLOT];
  if (!(field ? field.ownerWrites : r.type?.ownerMoves)) return;
  const owned = ownedSlot(r, slot);
  owned.unsent = false;
  if (field) {
    r.fields.revert(field, r.owned ? "owner" : undefined, owned.hookedAt !== s.tick);
    return;
  }
  r.locallyOwned = r.owned;
  r.ownTeleport = undefined;
  r.followLead(s.tick);
}

export function applyCorrection(s: Session, r: Replica, serverSlot: number, sequence: number): void {
  const slot = r.bound.slots.indexOf(serverSlot);
  if (slot < 0 || !r.object) return;
  ownedSlot(r, slot).sequence = sequence;
  blend(s, r, 0, () => revert(s, r, slot));
}

export function noteWrite(s: Session, r: Replica, slot: number): void {
  if (r.bound.slots[slot] < 0) return;
  const owned = ownedSlot(r, slot);
  owned.writtenAt = s.now();
  if (!owned.unsent) s.writes.waiting.push([r, slot]);
  owned.unsent = true;
}

/** Sends about once a tick, however high the game's frame rate is. */
export function sendWritesIfDue(s: Session, now: number): void {
  const { writes } = s;
  if (!writes.waiting.length || s.interruption || (writes.sentTick === s.tick && now - writes.sentAt < s.clock.dt))
    return;
  writes.sentTick = s.tick;
  writes.sentAt = now;
  sendWrites(s);
}

/** Ends the session if a value cannot be sent, rather than let the two sides differ. */
export function sendWrites(s: Session): void {
  const { waiting } = s.writes;
  const limit = s.binding.inputBytes;
  if (!waiting.length) return;
  s.writes.waiting = [];
  let batch = payload(IN_WRITES);
  for (const [r, slot] of waiting) {
    const owned = ownedSlot(r, slot);
    if (!owned.unsent || r.gone || r.bound.slots[slot] < 0) continue;
    owned.unsent = false;
    const field = r.type?.fields[slot - FIRST_FIELD_SLOT];
    s.guard(() => {
      const value = field ? r.fields.encode(field) : encodeMove(s, r);
      const write = new Writer().uvar(r.id).uvar(r.bound.slots[slot]).uvar(owned.sequence).bytes(value).finish();
      if (write.length >= limit) {
        throw new CloseError(
          "tooLarge",
          `a write of ${r.type?.name}.${field?.property} takes ${write.length} bytes, and the server accepts ${limit}`,
        );
      }
      if (batch.length + write.length > limit) {
        transmit(s, batch.finish());
        batch = payload(IN_WRITES);
      }
      batch.raw(write);
    });
  }
  if (batch.length > 1) transmit(s, batch.finish());
}

const MOVE_TELEPORT = 1;
const MOVE_QUATERNION = 2;
const MOVE_COMPACT = 4;
const MOVE_TIMED = 8;
// A compact move is far finer than what observers get, since the server's game goes by it.
const PARTS_PER_QUANTUM = 10;
const MOVE_YAW_STEPS = 8192;
const COMPONENT_UNIT = 8191;
const TIMES_PER_TICK = 64;

/** Encodes an object's local transform with its time. It is rounded, unless it is a teleport. */
function encodeMove(s: Session, r: Replica): Uint8Array {
  const { position, rotation } = r.local;
  const isYaw = typeof rotation === "number";
  const angles = isYaw ? [rotation] : [rotation.x, rotation.y, rotation.z, rotation.w];
  const parts = scale(position, PARTS_PER_QUANTUM / s.quantum);
  // Rounding must not take a move out of range.
  const nearLimit = extent(position) > MAX_COORDINATE - s.quantum || Math.abs(angles[0]) > MAX_COORDINATE - 1;
  const exact = r.teleporting || nearLimit || extent(parts) > 2 ** 52;
  const out = payload(
    MOVE_TIMED | (r.teleporting ? MOVE_TELEPORT : 0) | (isYaw ? 0 : MOVE_QUATERNION) | (exact ? 0 : MOVE_COMPACT),
  );
  if (r.teleporting) sentTeleport(s, r);
  r.teleporting = false;
  if (exact) {
    for (const x of [position.x, position.y, position.z, ...angles]) out.f64(x);
  } else {
    const unit = isYaw ? MOVE_YAW_STEPS / (2 * Math.PI) : COMPONENT_UNIT;
    for (const x of [parts.x, parts.y, parts.z, ...angles.map((angle) => angle * unit)]) out.svar(Math.round(x));
  }
  return out.u16(Math.round(s.clock.since(ownedSlot(r, TRANSFORM_SLOT).writtenAt) * TIMES_PER_TICK)).finish();
}
