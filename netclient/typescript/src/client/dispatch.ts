import { extract } from "../lists.js";
import type { Identity } from "../state/identity.js";
import { dispatchCall } from "./calls.js";
import { EventQueue } from "./events.js";
import { byNetId, type Replica } from "./replica.js";
import type { Session } from "./session.js";

/** Empties the event queue into the listeners, in the order that the manual gives. */
export function dispatch(s: Session): void {
  const q = s.events;
  if (q.empty) return;
  q.hooks.sort((a, b) => a.id - b.id || a.field - b.field);
  if (q.leaving.length) dispatchDepartures(s);
  if (q.oldPlayer && q.oldPlayer !== s.player) dispatchPlayer(s, q.oldPlayer, false);
  if (q.scene) dispatchScene(s);
  for (const r of q.arriving.sort((a, b) => +(a === s.player) - +(b === s.player) || a.id - b.id)) {
    r.toldSpawn = true;
    s.core.emit(s.core.onSpawn, r.object as Identity);
    dispatchOwnership(s, r);
  }
  for (const r of q.reassigned.sort(byNetId)) dispatchOwnership(s, r);
  for (const hook of q.hooks) hook.run();
  for (const call of q.calls) dispatchCall(s, call);
  s.events = new EventQueue();
}

/** Each object that leaves has its last hooks and calls first. */
function dispatchDepartures(s: Session): void {
  const { core, events: q } = s;
  const hooks = extract(q.hooks, (hook) => q.left.has(hook.id));
  const calls = extract(q.calls, (call) => call.target?.gone !== undefined);
  calls.sort((a, b) => a.call.target - b.call.target);
  let [hook, call] = [0, 0];
  for (const r of q.leaving.sort(byNetId)) {
    while (hooks[hook]?.id === r.id) hooks[hook++].run();
    while (calls[call]?.target === r) dispatchCall(s, calls[call++]);
    dispatchPlayer(s, r, false);
    r.access = 0;
    dispatchAuthority(s, r);
    r.detached = true;
    r.locallyOwned = false;
    if (r.toldSpawn && r.object && r.gone) core.emit(core.onDespawn, r.object, r.gone);
  }
}

export function dispatchScene(s: Session): void {
  const counter = s.sceneCounter;
  const ready = () => s.sendReady(counter);
  s.core.emit(s.core.onScene, s.scene, ready);
  if (!s.core.config.manualReady) ready();
}

/** Brings the listeners up to date on whether an object is owned, and is the player. */
function dispatchOwnership(s: Session, r: Replica): void {
  if (!r.toldSpawn || r.gone) return;
  dispatchAuthority(s, r);
  dispatchPlayer(s, r, r === s.player);
}

function dispatchAuthority({ core }: Session, r: Replica): void {
  if (r.toldOwned === r.owned || !r.object) return;
  r.toldOwned = r.owned;
  core.emit(core.onAuthority, r.object, r.owned);
}

function dispatchPlayer({ core }: Session, r: Replica, isPlayer: boolean): void {
  if (r.toldPlayer === isPlayer || !r.object) return;
  r.toldPlayer = isPlayer;
  core.emit(core.onLocalPlayer, r.object, isPlayer);
}
