import { clamp, confine } from "./field";
import figures from "./figures.gen.json";
import type { Input, Player } from "./game.gen";

/** Plays one tick of a player. It must do what game/step.go does on the server. */
export function step(p: Player, input: Input, dt: number): void {
  p.reload = Math.max(p.reload - 1, 0);
  if (p.speed === 0) return;
  const stride = (p.speed * dt) / Math.max(Math.hypot(input.x, input.y), 1);
  p.position = { ...confine({ x: p.position.x + input.x * stride, y: p.position.y + input.y * stride }), z: 0 };
  p.yaw = clamp(input.aim, 2 * Math.PI);

  if (!input.fire || p.reload > 0) return;
  p.shots++;
  p.reload = figures.reloadTicks;
  if (p.rapid > 0) {
    p.rapid--;
    p.reload = figures.rapidReloadTicks;
  }
}
