import { extract } from "../lists.js";
import type { Lead, Motion, Turn } from "./motion.js";
import { FORM_OBJECT, FORM_REQUEST } from "./protocol.js";
import type { Reader } from "./reader.js";
import type { Update } from "./update.js";

/** The change of one field, still encoded: applying it takes the field's old value and its shape. */
export interface Value {
  /** The server's index. */
  field: number;
  encoded: Reader;
}

/** For an owner whose object has changed its space: the pose of the old space in the new one. */
export interface Rebase {
  sequence: number;
  position: number[];
  /** A yaw, or the four parts of a quaternion. */
  rotation: number[];
}

/** A change to one object. What is undefined stays as it is. */
export interface ObjectRecord {
  id: number;
  /** With `turn`, a whole new baseline. It is in the space of `parent`, or of the world if that is 0. */
  motion: Motion | undefined;
  turn: Turn;
  parent: number;
  teleport: boolean;
  level: number | undefined;
  team: number | undefined;
  scene: string | undefined;
  /** Null ends the spin. */
  spin: Motion | null | undefined;
  rebase: Rebase | undefined;
  /** The record says something of parents. */
  related: boolean;
  values: Value[];
}

export interface Spawn {
  id: number;
  type: number;
  born: boolean;
  record: ObjectRecord;
}

export interface Call {
  form: number;
  message: number;
  target: number;
  body: Uint8Array;
}

export interface ExactState {
  id: number;
  causes: number;
  /** x, y, z, the yaw, and a quaternion that is all zero if the rotation is that yaw. */
  numbers: number[];
}

export interface InputAck {
  consumed: number;
  /** The server has skipped an input, or stepped without one. */
  disturbed: boolean;
  /** The inputs that wait on the server, less the steps that it is behind by. */
  slack: number;
}

/** Ends the client's transfer, if it has one. With a ticket it starts another. */
export interface TransferOrder {
  number: number;
  ticket: Uint8Array | undefined;
  address: string;
  route: string;
  timeout: number;
}

/** The changes to objects in one tick, and the calls, in the order in which a client applies them. */
export class Frame {
  readonly tick: number;
  updates: Update[] = [];
  leads: Lead[] = [];
  changes: ObjectRecord[] = [];
  despawns: { id: number; why: number }[] = [];
  spawns: Spawn[] = [];
  access: { id: number; access: number }[] = [];
  private: ObjectRecord[] = [];
  corrections: { id: number; slot: number; sequence: number }[] = [];
  calls: Call[] = [];
  status: Status = {};

  constructor(tick: number) {
    this.tick = tick;
  }

  /**
   * Moves what concerns some objects out of the frame, and returns it as a frame of the same tick.
   * With `withStatus`, that also gets the status and the replies.
   */
  take(matches: (id: number) => boolean, withStatus = false): Frame {
    const part = new Frame(this.tick);
    for (const list of objectLists) {
      (part[list] as { id: number }[]) = extract<{ id: number }>(this[list], (item) => matches(item.id));
    }
    part.calls = extract(this.calls, (call) =>
      call.form === FORM_OBJECT ? matches(call.target) : withStatus && call.form >= FORM_REQUEST,
    );
    if (withStatus) [part.status, this.status] = [this.status, {}];
    return part;
  }

  /** Counts the entries of all its lists, and the values of its records. */
  count(): number {
    let count = this.calls.length;
    for (const list of objectLists) count += this[list].length;
    for (const { record } of this.spawns) count += record.values.length;
    for (const record of [...this.changes, ...this.private]) count += record.values.length;
    return count;
  }
}

const objectLists = ["updates", "leads", "changes", "despawns", "spawns", "access", "private", "corrections"] as const;

/** What a frame says of the client as a whole. Each key is there if its section is. */
export interface Status {
  /** The frame follows an absence. Its private records are whole, and it may spawn what the client holds. */
  catchUp?: boolean;
  /** The ready that answers a change of scene quotes `sceneCounter`, and any other `counter`. */
  notReady?: { sceneCounter: number; scene: string | undefined; counter: number };
  player?: number;
  rtt?: number;
  received?: number;
  pending?: number;
  prediction?: InputAck & { states: ExactState[] };
  transfer?: TransferOrder;
}
