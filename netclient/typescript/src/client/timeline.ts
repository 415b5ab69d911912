import { Queue } from "../lists.js";
import { Baseline } from "../state/baseline.js";
import { type Call, Frame, type ObjectRecord } from "../wire/frame.js";
import { ACCESS_OWNER, FORM_MESSAGE, FORM_OBJECT, MAX_ANCESTORS } from "../wire/protocol.js";
import { apply, type KeepsUp } from "./apply.js";
import { dispatch } from "./dispatch.js";
import { trackNewFields, trackValues } from "./fields.js";
import { noteKeyframe } from "./interpolate.js";
import { reconcile } from "./reconcile.js";
import { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { latestParent, noteSpace, settleSpaces } from "./spaces.js";

/** Bounds the memory of what is queued. Past it, the oldest frames are applied early. */
const MAX_DELAYED_BYTES = 64 << 20;
// About what a frame, an entry of one, and a replica with each of its fields take.
const FRAME_BYTES = 1024;
const ENTRY_BYTES = 256;
const REPLICA_BYTES = 1024;
const FIELD_BYTES = 64;

/** What is left to apply of one frame, or some unreliable calls that came after it. */
interface Delayed {
  readonly frame: Frame;
  /** `Session.pending`, once it is applied. */
  readonly pending: number;
  readonly bytes: number;
}

/**
 * Holds frames back until their tick is drawn. Drawing needs the tick after the drawn one, so tracks
 * are filled as frames arrive, and a replica is made then.
 */
export class Timeline {
  readonly queue = new Queue<Delayed>();
  bytes = 0;
  /** The tick of the last frame that was applied to the objects that the client does not own. */
  seen = 0;

  // As of the latest frame:
  /** The objects that the client will hold. */
  readonly ahead = new Map<number, Replica>();
  /** Those whose spawn is queued, oldest first. */
  readonly unspawned = new Map<number, Replica[]>();
  player = 0;
  /** The player's, if the client has had one since it entered the world. */
  scene: string | undefined;
  pending = 0;

  push(frame: Frame, bytes: number): void {
    this.queue.push({ frame, pending: this.pending, bytes });
    this.bytes += bytes;
  }

  takeUnspawned(id: number): Replica | undefined {
    const waiting = this.unspawned.get(id);
    if (waiting?.length === 1) this.unspawned.delete(id);
    return waiting?.shift();
  }
}

/** Takes a frame that has arrived: applies the part that is immediate, and queues the rest. */
export function schedule(s: Session, t: Timeline, frame: Frame, payloadBytes: number): void {
  const { tick, status } = frame;
  s.tick = tick;
  const bytes = FRAME_BYTES + payloadBytes + ENTRY_BYTES * frame.count() + arrive(s, t, frame);
  // The player is immediate, and must not be shown among the objects of the place that it has left.
  const scene = t.ahead.get(t.player)?.latest.scene ?? t.scene;
  const noPicture = !(s.replicas.size + t.ahead.size + t.queue.length); // as between two scenes
  const cuts = scene !== t.scene || status.catchUp || status.notReady || noPicture || tick <= s.clock.first;
  t.scene = scene;
  if (cuts) {
    s.clock.cut(tick);
    playAll(s);
    t.seen = tick;
    s.pending = t.pending;
    play(s, frame, () => true, true);
    return;
  }
  const gained = gainedIn(s, frame);
  const now = frame.take((id) => gained.has(id) || owns(s, id), true);
  for (const delayed of gained.size ? t.queue.toArray() : []) {
    const part = delayed.frame.take((id) => gained.has(id));
    play(s, part, (r) => gained.has(r.id) && r.immediateAt < part.tick);
  }
  for (const id of [...gained, ...now.access.map((change) => change.id)]) {
    for (const r of [s.replicas.get(id), s.latest(id)]) if (r) r.immediateAt = tick;
  }
  t.push(frame, bytes);
  play(s, now, (r) => r.owned || r.immediateAt === tick, true);
  playUntil(s, s.clock.earliest(tick));
}

/** Takes from a frame what cannot wait, and returns the memory of the replicas that it has made. */
function arrive(s: Session, t: Timeline, frame: Frame): number {
  const { notReady, player, pending } = frame.status;
  const arriveRecord = (record: ObjectRecord, jumps = false) => {
    const r = t.ahead.get(record.id);
    if (r) noteSpace(s, r, record);
    if (r?.latest.applyHead(record)) noteKeyframe(s, r, record.teleport || jumps);
  };
  for (const update of frame.updates) {
    const r = t.ahead.get(update.id) as Replica;
    r.latest.applyUpdate(update, frame.tick);
    noteKeyframe(s, r, false);
  }
  for (const record of frame.changes) arriveRecord(record);
  trackValues(s, frame.changes);
  if (notReady) {
    t.ahead.clear();
    t.player = 0;
    t.scene = undefined;
  }
  for (const { id } of frame.despawns) {
    (t.ahead.get(id) as Replica).leavesAt = frame.tick;
    t.ahead.delete(id);
  }
  let bytes = 0;
  for (const { id, type, record } of frame.spawns) {
    const held = t.ahead.has(id);
    if (!held) {
      const r = new Replica(id, s, s.binding.types[type]);
      r.latest = new Baseline();
      t.ahead.set(id, r);
      if (!t.unspawned.get(id)?.push(r)) t.unspawned.set(id, [r]);
      bytes += REPLICA_BYTES + FIELD_BYTES * r.fields.values.length;
    }
    arriveRecord(record, held);
  }
  for (const record of frame.private) arriveRecord(record);
  trackNewFields(s, frame);
  t.player = player ?? t.player;
  t.pending = pending ?? t.pending;
  settleSpaces(s);
  return bytes;
}

const owns = (s: Session, id: number): boolean => s.replicas.get(id)?.owned === true;

/** Returns the objects that were delayed, and that a frame needs at once. */
function gainedIn(s: Session, frame: Frame): Set<number> {
  const gained = new Set<number>();
  const gain = (id: number | undefined) => id && !owns(s, id) && gained.add(id);
  // With an object come its ancestors that the game has yet to be given.
  const gainParents = (id: number) => {
    for (let r = s.latest(id), depth = 0; r && depth < MAX_ANCESTORS; depth++) {
      r = latestParent(r);
      if (r && s.replicas.get(r.id) !== r) gain(r.id);
    }
  };
  for (const { id, access } of frame.access) {
    if (!(access & ACCESS_OWNER)) continue;
    gain(id);
    gainParents(id);
  }
  for (const { id, parent } of frame.private) if (parent && owns(s, id)) gainParents(id);
  gain(frame.status.player);
  return gained;
}

/** Applies the frames whose tick is drawn by a moment. */
export function playUntil(s: Session, moment: number): void {
  const t = s.timeline;
  for (let next = t?.queue.at(0); t && next && !s.reason; next = t.queue.at(0)) {
    const { frame, pending, bytes } = next;
    if (frame.tick > moment && t.bytes <= MAX_DELAYED_BYTES) return;
    t.queue.shift();
    t.bytes -= bytes;
    t.seen = frame.tick;
    s.pending = pending;
    play(s, frame, (r) => !r.owned && r.immediateAt < frame.tick);
  }
}

export const playAll = (s: Session): void => playUntil(s, s.tick);

/** Applies a part of a frame, and runs its listeners. */
function play(s: Session, part: Frame, keepsUp: KeepsUp, onArrival = false): void {
  const latest = s.tick;
  if (s.reason) return;
  s.guard(() => apply(s, part, keepsUp));
  s.tick = latest;
  if (s.reason) return;
  if (onArrival) s.guard(() => reconcile(s, part, () => dispatch(s)));
  else dispatch(s);
}

/** Queues the unreliable calls that have to follow a queued frame, and returns the others. They tell no tick. */
export function delayCalls(s: Session, calls: Call[], payloadBytes: number): Call[] {
  const t = s.timeline;
  if (!t?.queue.length) return calls;
  const waits = ({ form, target }: Call) => {
    const r = s.latest(target);
    return form === FORM_MESSAGE || (form === FORM_OBJECT && r !== undefined && !r.owned && r.immediateAt < s.tick);
  };
  const frame = new Frame(s.tick);
  const others = calls.filter((call) => !waits(call));
  frame.calls = calls.filter(waits);
  if (frame.calls.length) t.push(frame, FRAME_BYTES + payloadBytes + ENTRY_BYTES * frame.calls.length);
  playUntil(s, 0);
  return others;
}

/** Ends the session once the game has heard of all that came before the end. */
export function endAfterFrames(s: Session, error: unknown): void {
  playAll(s);
  s.end(error);
}
