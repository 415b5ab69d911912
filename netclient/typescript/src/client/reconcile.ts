import { malformed } from "../errors.js";
import { extract } from "../lists.js";
import { same } from "../pack/shape.js";
import { componentsOf, hasComponents } from "../state/codec.js";
import { compose, distance, extent, inRange, quat, unit, vec3 } from "../state/geometry.js";
import type { Identity } from "../state/identity.js";
import type { ExactState, Frame } from "../wire/frame.js";
import { MAX_PREDICTED } from "../wire/protocol.js";
import { predictedFields } from "./binding.js";
import { dispatch } from "./dispatch.js";
import { blend, handOver } from "./handover.js";
import { announce, type Predicted, type Prediction, type Snapshot, save, step } from "./predict.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";

const causes = ["mispredicted", "lateInputs", "changedByServer", "teleported"] as const;

/** A time that the server's state of a predicted object was not the client's. */
export interface Correction {
  /**
   * The last of these that explains it: the same inputs gave another result, as at an unknown wall; the
   * server skipped inputs, or stepped without them; something but the step wrote to it; it was teleported.
   */
  readonly cause: (typeof causes)[number];
  /** How far the two positions were apart. It is 0 if only a rotation or a field differed. */
  readonly distance: number;
}

const CAUSE_CHANGE = 2;

/**
 * Compares the predictions with a frame that has been applied, and calls `runListeners`. A correction is
 * replayed before them, so that they see it, and again after them, since they may tell the step of its cause.
 */
export function reconcile(s: Session, { status: { prediction: news } }: Frame, runListeners: () => void): void {
  const p = s.prediction;
  if (p) {
    for (const o of extract(p.objects, ({ replica }) => !replica.owned || !!replica.gone)) {
      handOver(s, o.replica, () => setPredicted(s, o.replica, undefined));
    }
  }
  if (news) {
    if (!p) malformed("a frame acknowledges inputs, but the client predicts nothing");
    p.clock.acknowledge(news);
    p.inputs.splice(0, news.consumed);
    for (const o of p.objects) o.states.splice(0, news.consumed);
    for (const exact of news.states) takeExact(s, p, exact);
  }
  for (const o of p?.objects ?? []) followSpace(s, o);
  if (!p?.objects.some((o) => o.unsettled)) {
    runListeners();
    return;
  }
  for (const o of p.objects) replay(s, p, o, o.replica.toldOwned);
  runListeners();
  for (const o of p.objects) replay(s, p, o, true);
  dispatch(s);
  for (const o of p.objects) {
    const { correction } = o;
    o.correction = undefined;
    o.unsettled = o.starting = false;
    if (correction) s.core.emit(s.core.onCorrection, o.replica.object as Identity, correction);
  }
}

/** Leaves an object's transform and predicted fields to its step, or gives them back to the server's frames. */
function setPredicted(s: Session, r: Replica, predicted: Predicted | undefined): void {
  r.predicted = predicted;
  for (const field of r.type?.fields ?? []) if (field.predicted) r.fields.revert(field, predicted && "step", true);
  r.locallyOwned = predicted !== undefined;
  if (!predicted) r.follow(s.tick);
}

/** Starts to predict an object, or checks the prediction. */
function takeExact(s: Session, p: Prediction, { id, causes: bits, numbers }: ExactState): void {
  const r = s.replicas.get(id);
  const predictor = s.core.predictors.find(({ type }) => type === r?.type);
  if (!r?.owned || !predictor) malformed(`an exact state of object ${id}, which the client cannot predict`);
  const [x, y, z, yaw, ...q] = numbers;
  const position = vec3(x, y, z);
  const rotation = q.some((part) => part !== 0) ? unit(quat(q[0], q[1], q[2], q[3])) : yaw;
  if (rotation === undefined || !inRange(extent(position)) || !inRange(yaw)) {
    malformed(`the exact state of object ${id} is out of range`);
  }
  let o = p.objects.find(({ replica }) => replica === r);
  const fields = o?.fields ?? predictedFields(r.bound);
  const respaced = o && (o.respaced || o.space !== r.parent);
  const cause = causes[32 - Math.clz32((bits & 7) | (respaced ? CAUSE_CHANGE : 0))];
  const values = fields.map((field) => r.fields.sent[field.index]);
  const truth = { position, rotation, values, teleport: cause === "teleported" };
  if (!o) {
    if (p.objects.length === MAX_PREDICTED) malformed(`the client is to predict over ${MAX_PREDICTED} objects`);
    if (!p.objects.length) {
      p.advanced = undefined;
      p.clock.start();
    }
    const flags = { unsettled: true, starting: true, respaced: false, correction: undefined };
    o = { predictor, replica: r, fields, states: [truth], space: r.parent, from: truth, to: truth, ...flags };
    p.objects.push(o);
    return;
  }
  o.respaced = false;
  const [guess] = o.states;
  if (o.space !== r.parent) {
    const inWorld = (space: Replica | undefined, state: Snapshot) =>
      (space ? compose(space.pose, state, s.plane) : state).position;
    o.correction = { cause, distance: distance(inWorld(r.parent, truth), inWorld(o.space, guess)) };
  } else if (within(o, truth, guess, 0)) {
    return;
  } else if (!within(o, truth, guess, s.core.config.predictionTolerance)) {
    o.correction = { cause, distance: distance(position, guess.position) };
  }
  o.states[0] = truth;
  o.space = r.parent;
  o.unsettled = true;
}

/** Whether no floating-point number of two states is further apart than a tolerance, and all else is equal. */
function within({ fields }: Predicted, a: Snapshot, b: Snapshot, tolerance: number): boolean {
  const near = (xs: number[], ys: number[]) => xs.every((x, i) => Math.abs(x - ys[i]) <= tolerance);
  const numbersOf = ({ position: p, rotation: q }: Snapshot) =>
    typeof q === "number" ? [p.x, p.y, p.z, q, 0, 0, 0, 0] : [p.x, p.y, p.z, 0, q.x, q.y, q.z, q.w];
  return (
    near(numbersOf(a), numbersOf(b)) &&
    fields.every(
      ({ value: { kind } }, i) =>
        same(a.values[i], b.values[i]) ||
        (hasComponents(kind) && near(componentsOf(kind, a.values[i]), componentsOf(kind, b.values[i]))),
    )
  );
}

/** Starts afresh from the baseline if a frame without an exact state has changed the space, as a catch-up may. */
function followSpace(s: Session, o: Predicted): void {
  if (o.space === o.replica.parent) return;
  o.states[0] = { ...o.states[0], ...o.replica.baselinePose(s.tick) };
  o.space = o.replica.parent;
  o.unsettled = o.respaced = true;
}

/** Takes an unsettled object from the server's state through the later inputs, if the game is ready for its step. */
function replay(s: Session, p: Prediction, o: Predicted, ready: boolean): void {
  if (!o.unsettled || s.reason) return;
  const r = o.replica;
  const before = save(o, false);
  const jumps = () => o.states.some((state) => state.teleport);
  const jumped = jumps();
  const change = () => {
    const [truth] = o.states;
    if (!r.predicted) setPredicted(s, r, o);
    o.states = [truth];
    o.from = o.to = truth;
    r.place({ position: truth.position, rotation: truth.rotation });
    for (const [i, field] of o.fields.entries()) r.fields.load(field, truth.values[i]);
    if (truth.teleport) r.fade = undefined;
    if (ready) for (const inputs of p.inputs) step(s, o, inputs, true);
  };
  if (o.starting) handOver(s, r, change);
  else blend(s, r, 0, change);
  if (jumped || jumps()) r.fade = undefined;
  announce(o, before);
}
