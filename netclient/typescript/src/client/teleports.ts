// A fade must not cross a teleport, or that would slide. The client draws its own teleport a round
// trip before its frames have it, if the server takes it at all, so it looks out for the answer.

import { trackAt } from "../drawing/track.js";
import { distance, type Vec3 } from "../state/geometry.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";

/** The last teleport that the client has sent for an object, with the latest frame's tick then and at the answer. */
export interface OwnTeleport {
  readonly to: Vec3;
  readonly sentAt: number;
  heardAt?: number;
}

export function sentTeleport(s: Session, r: Replica): void {
  r.fade = undefined;
  r.ownTeleport = { to: r.local.position, sentAt: s.tick };
}

/** Follows a teleport in the latest frame. One that ends near the client's own is taken for that. */
export function heardTeleport(s: Session, r: Replica): void {
  const own = r.ownTeleport;
  if (r.fade) r.fade.endsAt ??= s.tick;
  if (!r.locallyOwned || !own || own.heardAt) return;
  const [from, to] = [trackAt(r.track, s.tick - 1, s).position, trackAt(r.track, s.tick, s).position];
  if (distance(to, own.to) <= distance(to, from) / 4 + 2 * s.quantum) own.heardAt = s.tick;
}

/** Whether the client has made a teleport that its frames lack, and whether the latest frame has one that it made. */
export function ownTeleportOf(s: Session, r: Replica): [unheard: boolean, answered: boolean] {
  const own = r.ownTeleport;
  if (r.predicted) return [r.predicted.states.slice(1).some((state) => state.teleport), false];
  if (!r.locallyOwned) return [false, false];
  const awaited = own !== undefined && !own.heardAt && (s.tick - own.sentAt) * s.clock.dt <= s.clock.rtt + 1000;
  return [r.teleporting || awaited, own?.heardAt === s.tick];
}
