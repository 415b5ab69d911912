import { type Transform, transformOf } from "../drawing/transform.js";
import { ClientError } from "../errors.js";
import { refuse } from "../pack/encode.js";
import { type Abortable, abortable, type Outcome } from "../platform.js";
import { compose, type Plane, type Pose, type Quat, type Vec3, yawOf } from "../state/geometry.js";
import { entityOf, type FieldOf, fieldOf, type Identity } from "../state/identity.js";
import type { InputType, MessageType, ObjectType, Ref, Schema } from "../state/schema.js";
import type { Quality } from "../transport/link.js";
import { FORM_MESSAGE, FORM_OBJECT } from "../wire/protocol.js";
import { Callbacks } from "./callbacks.js";
import { connected, sendCall } from "./calls.js";
import type { Config, Login } from "./config.js";
import { Core } from "./core.js";
import type { Address } from "./dial.js";
import { drawField } from "./fields.js";
import { faded } from "./handover.js";
import { Lifecycle } from "./lifecycle.js";
import type { Replica } from "./replica.js";
import { NO_QUALITY, qualityOf } from "./resume.js";
import type { Session } from "./session.js";

/** Where an object is in the world, and how it is turned. */
export interface Placement {
  readonly position: Vec3;
  readonly rotation: Quat;
  /** The heading of `rotation`, in radians from -π to π. */
  readonly yaw: number;
}

/** The game's side of predicting a type. */
export interface Stepper<T extends Identity, I> {
  /** Returns the player's input now. It runs once for each of the server's ticks. */
  sample(object: T): I;
  /**
   * Does what the server's step does, for `dt` seconds. It may write the object's transform and its predicted
   * fields. After a correction it runs again for each later input: see `Identity.isReplaying`.
   */
  step(object: T, input: Readonly<I>, dt: number): void;
}

const placementOf = ({ position, rotation }: Transform, plane: Plane): Placement => ({
  position,
  rotation,
  yaw: yawOf(rotation, plane),
});

/** Holds what one server lets it see. It may connect again after a connection ends. Times are in milliseconds. */
export class Client extends Callbacks {
  readonly #core: Core;
  readonly #lifecycle: Lifecycle;

  constructor(schema: Schema, config: Config = {}) {
    const core = new Core(schema, config);
    super(core);
    this.#core = core;
    this.#lifecycle = new Lifecycle(core);
  }

  /**
   * Connects, and resolves once the server has admitted the client. It rejects with a `CloseError` if that
   * fails. The login replaces that of the config, for this connection. The signal cancels only the connecting.
   */
  connect(address: Address, options: Login & Abortable = {}): Promise<void> {
    return this.#lifecycle.connect(address, options);
  }

  /**
   * Applies what has arrived, runs the listeners, moves the drawn moment on, and sends what the game has
   * written. Call it once in each frame that you draw. While you do not, the client ticks itself.
   */
  tick(): void {
    this.#lifecycle.tick();
  }

  /**
   * Ends the connection, if there is one. What was sent is still delivered, unless the client is interrupted.
   * Every object despawns: at once or, from a listener, after that frame's other listeners.
   */
  close(): void {
    this.#lifecycle.close();
  }

  /** Says that the client can take objects. It is needed with `manualReady`, and after `SetClientNotReady`. */
  ready(): void {
    const s = connected(this.#core);
    s.sendReady(s.readyCounter);
  }

  /** Sends a message. It throws a `ClientError` if it cannot, and a `TypeError` for a body that does not fit. */
  send<M>(message: MessageType<M>, body: NoInfer<M>): void {
    sendCall(connected(this.#core), FORM_MESSAGE, 0, message, body);
  }

  /** As `send`, for the server's handler on an object. The server drops it unless the client may command that. */
  command<M>(object: Identity, message: MessageType<M>, body: NoInfer<M>): void {
    const [s, r] = [connected(this.#core), this.#find(object)];
    if (!r) throw new ClientError("notSpawned", `the client does not have object ${object.netId}`);
    sendCall(s, FORM_OBJECT, r.id, message, body);
  }

  /**
   * Sends a request, and resolves to its reply. It rejects with the handler's `RequestError`, a `ClientError`
   * such as a time-out, the `CloseError` that ends the connection, or the signal's reason.
   */
  request<M, R>(message: MessageType<M>, body: NoInfer<M>, reply: MessageType<R>, options?: Abortable): Promise<R> {
    let abandon: () => void;
    const start = (outcome: Outcome<R>) => {
      const s = connected(this.#core);
      abandon = s.requests.send(s, message, body, reply, outcome);
    };
    return abortable(options, start, () => abandon());
  }

  /**
   * Moves each object of a type that the client owns by the player's inputs, without waiting for the server.
   * That must have the same step in `netserver.Predict`. Both get the input's floats rounded to 32 bits.
   */
  predict<T extends Identity, I extends object>(
    type: ObjectType<T>,
    input: InputType<I>,
    stepper: Stepper<T, NoInfer<I>>,
  ): void {
    const { predictors } = this.#core;
    const info = this.#core.typeOf(type);
    if (!input?.fields) refuse("the input", input, "a type that the flag -input has generated");
    if (info.ownerMoves) throw new TypeError(`a ${info.name} cannot be predicted, since its owner moves it`);
    if (predictors.some((predictor) => predictor.type === info))
      throw new TypeError(`${info.name} is predicted already`);
    predictors.push({
      type: info,
      fields: input.fields,
      sample: (object) => stepper.sample(object as T),
      step: (object, sampled, dt) => stepper.step(object as T, sampled as I, dt),
    });
  }

  /** Returns the objects of a type, by netId. */
  objects<T extends Identity>(type: ObjectType<T>): T[] {
    this.#core.checkType(type);
    return (this.#session?.inOrder() ?? [])
      .map((r) => r.object)
      .filter((object): object is T => object instanceof type);
  }

  /** Returns the object that a reference or a netId names, if the client has it, and it is of the type if one is given. */
  get<T extends Identity = Identity>(ref: Ref<T>): T | undefined;
  get<T extends Identity>(ref: number, type: ObjectType<T>): T | undefined;
  get(ref: number, type?: ObjectType): Identity | undefined {
    if (type) this.#core.checkType(type);
    const object = this.#session?.replicas.get(ref)?.object;
    return !type || object instanceof type ? object : undefined;
  }

  /**
   * Returns where to draw an object, as of the last tick: a little in the past, so that it moves smoothly at any
   * frame rate. A teleport does not slide. What the client moves or predicts is drawn without a delay.
   */
  interpolated(object: Identity): Placement {
    const [s, r, { pose, world }] = [this.#session, this.#find(object), entityOf(object)];
    return placementOf(s && r ? faded(s, r) : transformOf(pose, world.plane), world.plane);
  }

  /** As `interpolated`, for a field that is tagged `sync:"interpolate"`. */
  interpolatedField<T extends Identity, K extends FieldOf<T>>(object: T, field: K): T[K] {
    const [s, r] = [this.#session, this.#find(object)];
    const info = fieldOf(entityOf(object), field, (f) => f.interpolated, 'tagged sync:"interpolate"');
    return s && r ? (drawField(s, r, info) as T[K]) : object[field];
  }

  /** Returns the server's transform of an object that the client moves or predicts. For any other, that is its own. */
  latest(object: Identity): Placement {
    const [s, r, entity] = [this.#session, this.#find(object), entityOf(object)];
    const { plane } = entity.world;
    let pose: Pose =
      s && r?.locallyOwned ? r.baselinePose(s.tick, r.leadTick === s.tick ? r.lead : undefined) : entity.local;
    if (entity.parent) pose = compose(entity.parent.pose, pose, plane);
    return placementOf(transformOf(pose, plane), plane);
  }

  #find(object: Identity): Replica | undefined {
    const entity = entityOf(object);
    return entity.world === this.#session && !entity.detached ? (entity as Replica) : undefined;
  }

  /** The session, once it is admitted. */
  get #session(): Session | undefined {
    const { session } = this.#core;
    return session?.admitted ? session : undefined;
  }

  /** Whether the server has admitted the client, and the connection is open or may yet resume. */
  get isConnected(): boolean {
    return this.#session?.connected ?? false;
  }

  /** Whether the client has lost its link, and is trying to resume. */
  get isInterrupted(): boolean {
    return this.isConnected && this.#session?.interruption !== undefined;
  }

  get localPlayer(): Identity | undefined {
    return this.#session?.player?.object;
  }

  /** The scene that the server last sent the client to. */
  get scene(): string {
    return this.#session?.scene ?? "";
  }

  /** The server's ground. */
  get plane(): Plane {
    return this.#session?.plane ?? "xz";
  }

  /** How many objects the client is meant to see, and has yet to be sent. */
  get pendingSpawns(): number {
    return this.#session?.pending ?? 0;
  }

  /** The server's number for the tick of the latest frame. */
  get tickNumber(): number {
    return this.#session?.serverTick() ?? 0;
  }

  /** The server's ticks in a second, or 0 until the client is admitted. */
  get tickRate(): number {
    return this.#session?.clock.rate ?? 0;
  }

  /** An estimate of the server's time, as of the last tick. It never runs backwards on one server. */
  get serverTime(): number {
    const s = this.#session;
    return s ? s.serverTick(s.clock.server) * s.clock.dt : 0;
  }

  /** The server's estimate of the round trip, which is 0 until it is first measured. */
  get rtt(): number {
    return this.#session?.clock.rtt ?? 0;
  }

  /** How far behind `serverTime` the moment is that `interpolated` shows. */
  get interpolationDelay(): number {
    const clock = this.#session?.clock;
    return clock?.origin === undefined ? 0 : Math.max(0, clock.server - clock.moment) * clock.dt;
  }

  /** The state of the link now. To show an outage, watch `silence`. During a resume, only that and the backlog are set. */
  get quality(): Quality {
    const { session } = this.#core;
    return session ? qualityOf(session) : NO_QUALITY;
  }
}
