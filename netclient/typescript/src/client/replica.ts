import type { Track } from "../drawing/track.js";
import type { Baseline } from "../state/baseline.js";
import { Entity, type World } from "../state/entity.js";
import type { Lead } from "../wire/motion.js";
import type { BoundType } from "./binding.js";
import type { Departure } from "./events.js";
import type { FieldTracks } from "./fields.js";
import type { Fade } from "./handover.js";
import type { Predicted } from "./predict.js";
import type { Family } from "./spaces.js";
import type { OwnTeleport } from "./teleports.js";
import type { OwnedSlot } from "./writes.js";

/** One object as this client knows it. */
export class Replica extends Entity {
  declare parent: Replica | undefined;
  bound: BoundType;
  readonly track: Track = [];
  /** Why it has left, once a frame has dropped it. */
  gone: Departure | undefined;
  /** It is in `Session.moving`. */
  listed = false;

  // What the listeners have last been told.
  toldSpawn = false;
  toldOwned = false;
  toldPlayer = false;

  // What few objects need.
  /** By the client's slot. */
  ownedSlots: OwnedSlot[] | undefined;
  ownTeleport: OwnTeleport | undefined;
  predicted: Predicted | undefined;
  fieldTracks: FieldTracks | undefined;
  fade: Fade | undefined;
  lead: Lead | undefined;
  leadTick = 0;
  family: Family | undefined;

  // On a timeline:
  /** The baseline as of the latest frame. Without a timeline it is the replica itself. */
  latest: Baseline = this;
  /** The last tick in which a change of owner applied its frame on arrival. */
  immediateAt = 0;
  /** The tick of its despawn, once that has arrived. */
  leavesAt = Infinity;

  constructor(id: number, world: World, bound: BoundType) {
    super(id, world, bound.local);
    this.bound = bound;
  }

  get movedLocally(): boolean {
    return this.owned && this.type?.ownerMoves === true;
  }

  /** Whether the client itself moves or predicts it, so that it is drawn without a delay. */
  get drawnAtOnce(): boolean {
    return this.predicted !== undefined || this.movedLocally;
  }

  /** Whether its transform is to be the server's. One that left view stays where it was last seen. */
  get follows(): boolean {
    return !this.locallyOwned && (!this.gone || this.gone === "unspawned" || this.gone === "destroyed");
  }

  /** Takes the server's transform as of a tick, with that tick's lead. */
  followLead(tick: number): void {
    this.follow(tick, this.leadTick === tick ? this.lead : undefined);
  }
}

export const byNetId = (a: { id: number }, b: { id: number }): number => a.id - b.id;
