// Sparks, and the numbers that rise from a player.
import { ahead, type Point } from "../field";
import figures from "../figures.gen.json";
import type { Player } from "../game.gen";
import { type Context, colourOf, disc, green, label, tau } from "./paint";

const life = 600; // milliseconds
// The bounds also hold in a hidden tab, which draws nothing.
const maxSparks = 600;
const maxPopups = 30;

let sparks: { from: Point; angle: number; reach: number; colour: string; born: number }[] = [];
let popups: { player: Player; by: number; born: number }[] = [];

export function burst({ x, y }: Point, team: number, fatal: boolean): void {
  for (let i = 0; i < (fatal ? 36 : 8) && sparks.length < maxSparks; i++) {
    const [angle, reach] = [Math.random() * tau, (0.3 + Math.random()) * (fatal ? 3 : 1.2)];
    sparks.push({ from: { x, y }, angle, reach, colour: i % 3 ? colourOf(team) : "#fff", born: performance.now() });
  }
}

export function healthChanged(player: Player, by: number): void {
  if (popups.length < maxPopups && by < figures.maxHealth) popups.push({ player, by, born: performance.now() });
}

/** `placeOf` says where a player is drawn, if it is. */
export function drawEffects(g: Context, placeOf: (p: Player) => Point | undefined): void {
  const now = performance.now();
  sparks = sparks.filter(({ born }) => now - born < life);
  popups = popups.filter(({ born }) => now - born < life);
  for (const { from, angle, reach, colour, born } of sparks) {
    const left = 1 - (now - born) / life;
    disc(g, ahead(from, angle, reach * (1 - left ** 3)), 0.18 * left, { fill: colour });
  }
  for (const { player, by, born } of popups) {
    const at = placeOf(player);
    if (!at) continue;
    const above = { x: at.x + 1.5, y: at.y - 0.8 - (now - born) / 500 };
    label(g, by > 0 ? `+${by}` : String(by), above, by > 0 ? green : "#fff");
  }
}
