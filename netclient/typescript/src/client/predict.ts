import { last } from "../lists.js";
import { InputClock } from "../predict/clock.js";
import { encodeInput, type Input, writeLayout } from "../predict/codec.js";
import type { Pose } from "../state/geometry.js";
import type { Identity } from "../state/identity.js";
import type { FieldInfo, InputType, TypeInfo } from "../state/schema.js";
import { IN_INPUT, IN_PREDICT } from "../wire/protocol.js";
import { payload } from "../wire/writer.js";
import { dispatch } from "./dispatch.js";
import { transmit } from "./outbox.js";
import type { Correction } from "./reconcile.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { beginStamped } from "./stamp.js";
import { sendWrites } from "./writes.js";

/** The game's code for one predicted type. */
export interface Predictor<T extends Identity = Identity, I = object> {
  readonly type: TypeInfo;
  readonly fields: InputType<never>["fields"];
  sample(object: T): I;
  step(object: T, input: I, dt: number): void;
}

/** All that is predicted of an object, exactly. A child's is in its parent's space. */
export interface Snapshot extends Pose {
  /** Those of `Predicted.fields`. */
  readonly values: readonly unknown[];
  /** By the step that led to it. */
  readonly teleport: boolean;
}

/** One object that the client predicts. */
export interface Predicted {
  readonly predictor: Predictor;
  readonly replica: Replica;
  /** The predicted ones that the server has too. */
  readonly fields: readonly FieldInfo[];
  /** Its state before each of `Prediction.inputs`, and after the last. */
  states: Snapshot[];
  /** The parent in whose space those are. */
  space: Replica | undefined;
  /** The ends of the latest step, between which it is drawn. */
  from: Snapshot;
  to: Snapshot;
  /** The frame at hand has replaced `states[0]`, and is the first to. */
  unsettled: boolean;
  starting: boolean;
  /** `states[0]` is from the baseline, after a change of space. */
  respaced: boolean;
  /** What the listeners have yet to hear. */
  correction: Correction | undefined;
}

/** One tick's inputs, by netId. */
export type Inputs = ReadonlyMap<number, Input>;

/** What a session keeps to predict. */
export interface Prediction {
  /** How many of the client's predictors the server has been told of. */
  declared: number;
  readonly clock: InputClock;
  /** When the clock last was, unless it has just started. */
  advanced: number | undefined;
  /** Those that the server has yet to consume, oldest first. */
  readonly inputs: Inputs[];
  readonly objects: Predicted[];
}

/** Makes and runs the inputs that are due. */
export function predict(s: Session, now: number): void {
  const { predictors } = s.core;
  if (!s.connected || !predictors.length) return;
  s.prediction ??= { declared: 0, clock: new InputClock(s.clock.rate), advanced: undefined, inputs: [], objects: [] };
  const p = s.prediction;
  declare(s, predictors.slice(p.declared));
  p.declared = predictors.length;
  if (!p.objects.length) return;
  const elapsed = Math.max(0, now - (p.advanced ?? now));
  p.advanced = now;
  for (let due = p.clock.advance(elapsed / s.clock.dt); due > 0 && !s.reason; due--) makeInput(s, p);
}

export function declare(s: Session, predictors: readonly Predictor[]): void {
  for (const { type, fields } of predictors) {
    const index = s.binding.types.findIndex((bound) => bound.local === type);
    if (index >= 0) transmit(s, writeLayout(payload(IN_PREDICT).uvar(index), fields).finish());
  }
}

/** Plays one tick. The input goes before the steps, so that their calls follow it. */
function makeInput(s: Session, p: Prediction): void {
  const inputs = new Map<number, Input>();
  const encoded = p.objects.map(({ predictor, replica }) => {
    const sampled = s.core.attempt(() => encodeInput(predictor.fields, predictor.sample(replica.object as Identity)));
    if (sampled) inputs.set(replica.id, sampled[1]);
    return [replica.id, sampled?.[0]] as const;
  });
  sendWrites(s);
  const out = beginStamped(s, IN_INPUT);
  for (const [id, bytes] of encoded) if (bytes?.length) out.uvar(id).bytes(bytes);
  p.inputs.push(inputs);
  transmit(s, out.finish());
  for (const o of p.objects) {
    const before = last(o.states);
    step(s, o, inputs, false);
    announce(o, before);
  }
  dispatch(s);
}

/** Runs one step, and keeps the state after it even if it throws. */
export function step(s: Session, o: Predicted, inputs: Inputs, replay: boolean): void {
  const { predictor, replica: r } = o;
  const input = inputs.get(r.id) ?? encodeInput(predictor.fields, {})[1];
  s.stepping = r;
  s.replaying = replay;
  r.teleporting = false;
  s.core.attempt(() => predictor.step(r.object as Identity, input, s.clock.nanoseconds / 1e9));
  s.stepping = undefined;
  s.replaying = false;
  const after = save(o, r.teleporting);
  o.states.push(after);
  o.from = after.teleport ? after : o.to;
  o.to = after;
  if (after.teleport) r.fade = undefined;
}

export function save({ replica, fields }: Predicted, teleport: boolean): Snapshot {
  return { ...replica.local, values: fields.map((field) => replica.fields.copyOf(field)), teleport };
}

/** Tells the hooks of the fields that have changed since a snapshot. */
export function announce({ replica, fields }: Predicted, since: Snapshot): void {
  for (const [i, field] of fields.entries()) replica.fields.announce(field, since.values[i]);
}
