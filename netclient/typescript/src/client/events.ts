import type { Call } from "../wire/frame.js";
import type { Replica } from "./replica.js";

/** Why an object left a client. */
export type Departure = "leftView" | "unspawned" | "destroyed" | "notReady" | "disconnected";

export interface QueuedHook {
  readonly id: number;
  readonly field: number;
  readonly run: () => void;
}

export interface QueuedCall {
  readonly call: Call;
  readonly target: Replica | undefined;
}

/** What the listeners are to hear of the frame that has been applied. */
export class EventQueue {
  /** By netId. A frame drops an object at most once, but a broken one may be followed by the loss of all. */
  readonly left: Map<number, Replica>;
  readonly leaving: Replica[];
  oldPlayer: Replica | undefined;
  scene = false;
  readonly arriving: Replica[] = [];
  /** Those whose owner, or whose being the player, may have changed. */
  readonly reassigned: Replica[] = [];
  readonly hooks: QueuedHook[] = [];
  readonly calls: QueuedCall[] = [];

  constructor(left = new Map<number, Replica>()) {
    this.left = left;
    this.leaving = [...left.values()];
  }

  get empty(): boolean {
    const { leaving, arriving, reassigned, hooks, calls } = this;
    return !(
      leaving.length + arriving.length + reassigned.length + hooks.length + calls.length ||
      this.oldPlayer ||
      this.scene
    );
  }
}
