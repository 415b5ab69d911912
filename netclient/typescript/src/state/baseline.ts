import type { ObjectRecord } from "../wire/frame.js";
import { AT_ORIGIN, isMoving, type Motion, type Turn } from "../wire/motion.js";
import { applyMove, applyTurn, type Update } from "../wire/update.js";

/** What the server has sent of an object, but for its fields. */
export class Baseline {
  motion: Motion = AT_ORIGIN;
  turn: Turn = 0;
  /** Stands in for `turn`, in fine steps, for the sake of distant children. */
  spin: Motion | undefined;
  level = 0;
  team = 0;
  scene = "";

  /** Whether the object moves or turns without a word from the server. */
  get moves(): boolean {
    return isMoving(this.motion) || (this.spin !== undefined && isMoving(this.spin));
  }

  applyUpdate(update: Update, tick: number): void {
    this.motion = applyMove(update, this.motion, this.level, tick);
    this.turn = applyTurn(update, this.turn, this.level);
  }

  /** Returns whether the transform or its rate has changed. */
  applyHead(record: ObjectRecord): boolean {
    const spin = this.spin;
    if (record.motion) [this.motion, this.turn] = [record.motion, record.turn];
    if (record.spin !== undefined) this.spin = record.spin ?? undefined;
    this.level = record.level ?? this.level;
    this.team = record.team ?? this.team;
    this.scene = record.scene ?? this.scene;
    return spin !== this.spin || record.motion !== undefined || record.level !== undefined;
  }
}
