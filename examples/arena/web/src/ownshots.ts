import { burst } from "./draw/effects";
import { ahead, blocked, type Point, passes } from "./field";
import figures from "./figures.gen.json";
import type { Player } from "./game.gen";

interface OwnShot {
  at: Point;
  readonly yaw: number;
  readonly team: number;
  readonly muzzle: Point;
  readonly fired: number;
}

/**
 * The player's own shots, drawn from the moment the trigger is pulled. They hurt nobody. The server's
 * shots do, and it judges them by where this page drew the enemies, so the two agree.
 */
export class OwnShots {
  #flying: OwnShot[] = [];

  fire({ position, yaw, team }: Player): void {
    const muzzle = ahead(position, yaw, figures.playerRadius);
    const fired = performance.now();
    this.#flying = this.#flying.filter((shot) => fired - shot.fired < figures.shotLife); // a hidden tab never calls fly
    this.#flying.push({ at: muzzle, yaw, team, muzzle, fired });
  }

  /** Moves the shots on, and returns those that are still in the air. */
  fly(enemies: readonly Point[]): readonly OwnShot[] {
    this.#flying = this.#flying.filter((shot) => {
      const age = performance.now() - shot.fired;
      const from = shot.at;
      shot.at = ahead(shot.muzzle, shot.yaw, (figures.shotSpeed * Math.min(age, figures.shotLife)) / 1000);
      const hit = blocked(from, shot.at) || enemies.some((enemy) => passes(from, shot.at, enemy, figures.shotReach));
      if (hit) burst(shot.at, shot.team, false);
      return !hit && age < figures.shotLife;
    });
    return this.#flying;
  }
}
