import { malformed, tooLarge } from "../errors.js";
import { BitReader } from "./bits.js";
import { Frame, type Spawn } from "./frame.js";
import type { TypeSpec, Welcome } from "./handshake.js";
import {
  FIRST_FIELD_SLOT,
  MAX_ALIAS_BITS,
  OUT_CATCH_UP,
  OUT_FRAME,
  OUT_FRAME_AT,
  SECTION_ACCESS,
  SECTION_CALLS,
  SECTION_CORRECTIONS,
  SECTION_DESPAWNS,
  SECTION_NOT_READY,
  SECTION_PENDING,
  SECTION_PLAYER,
  SECTION_PREDICTION,
  SECTION_PRIVATE,
  SECTION_RECEIVED,
  SECTION_RTT,
  SECTION_SPAWNS,
  SECTION_TRANSFER,
} from "./protocol.js";
import { Reader } from "./reader.js";
import { readRecord } from "./record.js";
import { MAX_COUNT, readCalls, readNotReady, readPrediction, readTransfer } from "./sections.js";
import { MOVE_LEAD, readLead, readUpdate } from "./update.js";

interface Held {
  id: number;
  alias: number;
  type: TypeSpec;
}

const readAlias = (r: Reader) => r.below(2 ** MAX_ALIAS_BITS, "an alias");

/**
 * Reads one server's frames, in order. A record's length depends on its object's type, so the decoder
 * keeps its own table of what the client holds, and may run ahead of whoever applies the frames.
 * After an error it is of no further use.
 */
export class Decoder {
  /** What a frame's tick is above the server's number for it. A transfer sets it. */
  shift = 0;
  readonly #welcome: Welcome;
  readonly #maxObjects: number;
  #tick: number;
  #held = new Map<number, Held>();
  /** Those that the frame being read has dropped. */
  #left = new Map<number, Held>();
  readonly #byAlias = new Map<number, Held>();

  constructor(welcome: Welcome, maxObjects: number) {
    this.#welcome = welcome;
    this.#maxObjects = maxObjects;
    this.#tick = welcome.tick;
  }

  /** Every object, type, field, slot and message that the frame names exists, but for a call's target. */
  decode(payload: Uint8Array): Frame {
    const r = new Reader(payload);
    const kind = r.byte();
    if (kind !== OUT_FRAME && kind !== OUT_FRAME_AT && kind !== OUT_CATCH_UP) {
      malformed(`a payload has the unknown kind ${kind}`);
    }
    const tick = kind === OUT_FRAME ? this.#tick + 1 : r.uvar();
    if (tick <= this.#tick || !Number.isSafeInteger(tick + Math.max(this.shift, 0))) {
      malformed(`the frame of tick ${tick} follows tick ${this.#tick}`);
    }
    this.#tick = tick;
    const frame = new Frame(tick + this.shift);
    frame.status.catchUp = kind === OUT_CATCH_UP;
    if (r.more) this.#readChanges(r, frame);
    for (let previous = 0; r.more; ) {
      const tag = r.byte();
      if (tag <= previous) malformed(`section ${tag} follows section ${previous}`);
      previous = tag;
      this.#readSection(r.part(), frame, tag);
    }
    if (this.#left.size) {
      for (const object of this.#left.values()) {
        if (this.#byAlias.get(object.alias) === object) this.#byAlias.delete(object.alias);
      }
      this.#left.clear();
    }
    return frame;
  }

  #readChanges(r: Reader, frame: Frame): void {
    const width = r.byte();
    if (width > MAX_ALIAS_BITS) malformed(`aliases of ${width} bits`);
    while (width && r.more) {
      if (r.peek() & 1) {
        this.#readRun(new BitReader(r), frame, width);
        continue;
      }
      const change = r.part(r.uvar(1));
      if (!change.more) return;
      const object = this.#byAlias.get(readAlias(change));
      if (!object) continue;
      frame.changes.push(readRecord(change, frame, object.id, object.type, this.#held));
      change.end();
    }
  }

  #readRun(b: BitReader, frame: Frame, width: number): void {
    if (b.bits(2) === 1) {
      while (b.bits(1)) this.#readUpdate(b, frame, b.bits(width));
      return;
    }
    const count = b.golomb(0) + 1;
    const order = Math.max(width - 32 + Math.clz32(count), 0);
    const [aliases, stride] = [2 ** width, 1 << order];
    for (let i = 0, alias = -1; i < count; i++) {
      alias += 1 + b.unary(aliases / stride) * stride + b.bits(order);
      if (alias >= aliases) malformed(`the alias ${alias} is wider than ${width} bits`);
      this.#readUpdate(b, frame, alias);
    }
  }

  #readUpdate(b: BitReader, frame: Frame, alias: number): void {
    const id = this.#byAlias.get(alias)?.id ?? 0;
    let move = b.unary(MOVE_LEAD);
    if (move === MOVE_LEAD) {
      const lead = readLead(b, id);
      if (id) frame.leads.push(lead);
      move = b.unary(MOVE_LEAD - 1);
    }
    const update = readUpdate(b, id, move);
    // A few bits must not cost the client memory without end.
    if (id && frame.updates.push(update) > this.#held.size) malformed("a frame has more updates than objects");
  }

  /** Skips a section that it does not know, and what later versions add to one that holds a single item. */
  #readSection(r: Reader, frame: Frame, tag: number): void {
    const status = frame.status;
    switch (tag) {
      case SECTION_NOT_READY:
        status.notReady = readNotReady(r);
        [this.#left, this.#held] = [this.#held, this.#left];
        break;
      case SECTION_DESPAWNS:
        while (r.more) {
          const [why, id] = [r.peek() & 3, r.uvar(2)];
          this.#left.set(id, this.#held.get(id) ?? neverSpawned(id));
          this.#held.delete(id);
          frame.despawns.push({ id, why });
        }
        break;
      case SECTION_SPAWNS:
        while (r.more) frame.spawns.push(this.#readSpawn(r, frame));
        break;
      case SECTION_ACCESS:
        while (r.more) frame.access.push({ id: this.#known(r.uvar()).id, access: r.byte() });
        break;
      case SECTION_PRIVATE:
        while (r.more) {
          const alias = readAlias(r);
          const { id, type } = this.#byAlias.get(alias) ?? malformed(`no object has the alias ${alias}`);
          frame.private.push(readRecord(r, frame, id, type, this.#held));
        }
        break;
      case SECTION_CORRECTIONS:
        while (r.more) {
          const { id, type } = this.#known(r.uvar());
          const slot = r.below(FIRST_FIELD_SLOT + type.fields.length, "a corrected slot");
          frame.corrections.push({ id, slot, sequence: r.uvar() });
        }
        break;
      case SECTION_PLAYER:
        status.player = r.uvar();
        if (status.player && !this.#held.has(status.player)) neverSpawned(status.player);
        break;
      case SECTION_CALLS:
        frame.calls = readCalls(r, this.#welcome.messages.length);
        break;
      case SECTION_RTT:
        status.rtt = Math.min(r.uvar(), 2 ** 32 - 1) / 1000;
        break;
      case SECTION_RECEIVED:
        status.received = r.uvar();
        break;
      case SECTION_PENDING:
        status.pending = r.below(MAX_COUNT, "the count of pending spawns");
        break;
      case SECTION_PREDICTION:
        status.prediction = readPrediction(r);
        break;
      case SECTION_TRANSFER:
        status.transfer = readTransfer(r);
    }
  }

  /** Returns an object that the client holds, or held until this frame. */
  #known(id: number): Held {
    return this.#held.get(id) ?? this.#left.get(id) ?? neverSpawned(id);
  }

  #readSpawn(r: Reader, frame: Frame): Spawn {
    const alias = readAlias(r);
    const id = alias + r.svar();
    const head = r.below(2 * this.#welcome.types.length, "a spawn's type");
    const type = this.#welcome.types[head >> 1];
    const before = this.#held.get(id);
    if (id < 1 || !Number.isSafeInteger(id)) malformed(`a spawn has the netId ${id}`);
    if (before && !(frame.status.catchUp && before.type === type)) malformed(`object ${id} is spawned twice`);
    if (!before && this.#held.size >= this.#maxObjects) tooLarge(`over ${this.#maxObjects} objects`);
    if (before && this.#byAlias.get(before.alias) === before) this.#byAlias.delete(before.alias);
    const object = { id, alias, type };
    this.#held.set(id, object);
    this.#byAlias.set(alias, object);
    return { id, type: head >> 1, born: (head & 1) !== 0, record: readRecord(r, frame, id, type, this.#held, true) };
  }
}

const neverSpawned = (id: number): never => malformed(`object ${id} was never spawned`);
