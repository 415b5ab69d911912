import { Clock } from "../drawing/clock.js";
import { CloseError, closeErrorOf } from "../errors.js";
import type { Report } from "../listeners.js";
import { monotonicNow, type Outcome } from "../platform.js";
import type { Entity, World } from "../state/entity.js";
import type { Plane } from "../state/geometry.js";
import type { Link } from "../transport/link.js";
import { Assembler } from "../wire/assembler.js";
import type { Decoder } from "../wire/decoder.js";
import type { Hello } from "../wire/handshake.js";
import { FIRST_FIELD_SLOT, IN_ACK, IN_READY } from "../wire/protocol.js";
import { payload } from "../wire/writer.js";
import { dropAll } from "./apply.js";
import { type Binding, UNBOUND } from "./binding.js";
import type { Core } from "./core.js";
import type { Dialers } from "./dial.js";
import { dispatch } from "./dispatch.js";
import { EarlyCalls } from "./early.js";
import { EventQueue } from "./events.js";
import { Outbox, transmit } from "./outbox.js";
import { type Prediction, predict } from "./predict.js";
import { receive } from "./receive.js";
import { byNetId, type Replica } from "./replica.js";
import { Requests } from "./requests.js";
import { type Interruption, keepLink } from "./resume.js";
import { enterDueSpaces, Respacing } from "./spaces.js";
import { beginStamped } from "./stamp.js";
import { playUntil, type Timeline } from "./timeline.js";
import { advanceTransfer, dropTransfer, type Transfer } from "./transfer.js";
import { noteWrite, ownedSlot, sendWritesIfDue, Writes } from "./writes.js";

/** One connection, and all that the client holds because of it. The other files here work on it. */
export class Session implements World {
  readonly core: Core;
  readonly report: Report;
  /** The client's only source of the time. */
  readonly now: () => number;
  /** What its links call when they have news. */
  readonly wake: () => void;
  /** Hears once whether it is admitted. */
  readonly admission: Outcome<void>;
  readonly deadline: number;
  admitted = false;
  reason: CloseError | undefined;

  link: Link;
  dialers: Dialers;
  /** Those that `connect` was given, wherever the client has been sent since. */
  readonly firstDialers: Dialers;
  /** When the latest packet arrived. */
  heard: number;
  /** Once admitted, the one that resumes. */
  login: Hello;
  /** On this link. */
  challenges = 0;
  redirects = 0;
  resumeWindow = 0;
  interruption: Interruption | undefined;
  outbox = new Outbox();
  transfer: Transfer | undefined;
  fragments = new Assembler();
  early = new EarlyCalls();

  // From the welcome:
  binding: Binding = UNBOUND;
  decoder: Decoder | undefined;
  plane: Plane = "xz";
  quantum = 1;
  clock = new Clock(1, 0, {});
  timeline: Timeline | undefined;
  interpolatesFields = false;

  /** Of the latest frame, or of the part of one that is being applied. It counts on over a transfer. */
  tick = 0;
  frameArrived: number | undefined;
  acknowledged = 0;
  scene = "";
  /** What the scene's own ready quotes, and what `Client.ready` does. */
  sceneCounter = 0;
  readyCounter = 0;
  /** The spawns that the server holds back. */
  pending = 0;

  readonly replicas = new Map<number, Replica>();
  /** The same by netId, unless it is out of date. It is never changed once it is made. */
  sorted: Replica[] | undefined;
  player: Replica | undefined;
  /** Those with a velocity, and those with a lead in this tick or the last. */
  readonly moving: Replica[] = [];
  readonly leading = new Set<Replica>();
  events = new EventQueue();
  readonly requests = new Requests();
  readonly writes = new Writes();
  readonly respacing = new Respacing();
  prediction: Prediction | undefined;
  stepping: Entity | undefined;
  replaying = false;

  constructor(core: Core, dialers: Dialers, login: Hello, wake: () => void, admission: Outcome<void>) {
    this.core = core;
    this.report = core.report;
    this.dialers = this.firstDialers = dialers;
    this.login = login;
    this.wake = wake;
    this.admission = admission;
    this.link = dialers.dial(wake, login);
    this.now = this.link.now?.bind(this.link) ?? monotonicNow;
    this.heard = this.now();
    this.deadline = this.heard + core.config.connectTimeout;
  }

  get connected(): boolean {
    return this.admitted && !this.reason;
  }

  /** Returns the server's number for a tick. */
  serverTick(tick = this.tick): number {
    return tick - (this.decoder?.shift ?? 0);
  }

  setLink(link: Link): void {
    this.link = link;
    this.fragments = new Assembler();
    this.challenges = 0;
  }

  end(error: unknown): void {
    this.reason ??= closeErrorOf(error);
  }

  /** Runs something that reads the server's bytes, and ends the session if it throws. */
  guard(run: () => void): void {
    try {
      run();
    } catch (error) {
      this.end(error);
    }
  }

  /** Returns the replica that the client has, or had until this frame. */
  held(id: number): Replica | undefined {
    return this.replicas.get(id) ?? this.events.left.get(id);
  }

  /** As `held`, for an object that the decoder has vouched for. */
  known(id: number): Replica {
    return this.held(id) as Replica;
  }

  /** Returns the replica of an object that the client holds as of the latest frame. */
  latest(id: number): Replica | undefined {
    return this.timeline ? this.timeline.ahead.get(id) : this.held(id);
  }

  inOrder(): Replica[] {
    this.sorted ??= [...this.replicas.values()].sort(byNetId);
    return this.sorted;
  }

  written(entity: Entity, slot: number): void {
    noteWrite(this, entity as Replica, slot);
  }

  hook(entity: Entity, field: number, run: () => void): void {
    this.events.hooks.push({ id: entity.id, field, run });
    if (entity.type?.fields[field].ownerWrites)
      ownedSlot(entity as Replica, FIRST_FIELD_SLOT + field).hookedAt = this.tick;
  }

  sendReady(counter: number): void {
    transmit(this, payload(IN_READY).uvar(counter).finish());
  }

  /** The session's share of a tick. */
  advance(): void {
    const now = this.now();
    const { connectTimeout, requestTimeout } = this.core.config;
    sendWritesIfDue(this, now);
    receive(this, now);
    advanceTransfer(this, now);
    keepLink(this, now);
    predict(this, now);
    if (this.reason) return;
    if (!this.admitted) {
      if (now >= this.deadline) this.end(new CloseError("timeout", `not admitted within ${connectTimeout} ms`));
      this.link.flush();
      return;
    }
    this.clock.advance(now, this.tick);
    enterDueSpaces(this);
    playUntil(this, this.clock.moment);
    if (this.interruption) return;
    this.requests.expire(now - requestTimeout);
    sendWritesIfDue(this, now);
    this.#acknowledge();
    this.link.flush();
  }

  /** Answers a frame once a second, so that the server can measure the round trip. */
  #acknowledge(): void {
    if (this.frameArrived === undefined || (this.acknowledged && this.tick - this.acknowledged < this.clock.rate))
      return;
    this.acknowledged = this.tick;
    const microseconds = Math.max(0, Math.round((this.now() - this.frameArrived) * 1000));
    transmit(this, beginStamped(this, IN_ACK).uvar(this.serverTick()).uvar(microseconds).finish(), false);
  }

  /** Gives every listener of a start its stop, and every request its outcome. */
  windUp(reason: CloseError): void {
    this.link.close(reason);
    dropTransfer(this, reason);
    this.events = new EventQueue(this.events.left); // the listeners must still hear of a broken frame's departures
    dropAll(this, "disconnected");
    dispatch(this);
    this.requests.failWhile(
      () => true,
      () => reason,
    );
  }
}
