// Each of these draws about the origin. `now` is in seconds.
import { ahead } from "../field";
import figures from "../figures.gen.json";
import type { Player } from "../game.gen";
import { camera } from "./camera";
import { type Context, colourOf, disc, glow, gold, green, ink, label, origin, path } from "./paint";

const { baseRadius, playerRadius } = figures;

export function drawBase(g: Context, team: number, now: number): void {
  const colour = colourOf(team);
  glow(g, origin, baseRadius * 1.7, colour, "44");
  disc(g, origin, baseRadius, { fill: `${colour}1c`, stroke: colour, width: 0.12 });
  g.rotate(now / 4);
  g.setLineDash([0.7, 0.7]);
  disc(g, origin, baseRadius * 0.74, { stroke: `${colour}77`, width: 0.12 });
}

export function drawPickup(g: Context, heals: boolean, now: number): void {
  const colour = heals ? green : "#c9a2ff";
  const style = { stroke: colour, width: 0.17 };
  glow(g, origin, 1.6 + 0.2 * Math.sin(4 * now), colour, "66");
  disc(g, origin, 0.72, { fill: "#111726", stroke: colour, width: 0.09 });
  if (heals) {
    path(g, style, [-0.35, 0], [0.35, 0]);
    path(g, style, [0, -0.35], [0, 0.35]);
  } else {
    for (const x of [-0.32, 0.08]) path(g, style, [x, -0.28], [x + 0.28, 0], [x, 0.28]);
  }
}

export function drawShot(g: Context, team: number, yaw: number): void {
  g.rotate(yaw);
  glow(g, origin, 0.9, colourOf(team), "88");
  path(g, { fill: `${colourOf(team)}cc` }, [0, -0.2], [-1.8, 0], [0, 0.2]);
  disc(g, origin, 0.2, { fill: "#fff" });
}

export function drawPlayer(g: Context, p: Player, yaw: number, isMe: boolean, named: boolean): void {
  const r = playerRadius;
  const muzzle = ahead(origin, yaw, 1.55 * r);
  disc(g, { x: 0.12, y: 0.18 }, r * 1.1, { fill: "#00000050" });
  if (isMe) disc(g, origin, r + 0.3, { stroke: "#ffffffcc", width: 0.09 });
  path(g, { stroke: ink, width: 0.58 }, [0, 0], [muzzle.x, muzzle.y]);
  path(g, { stroke: "#e6ecf8", width: 0.36 }, [0, 0], [muzzle.x, muzzle.y]);
  disc(g, origin, r, { fill: colourOf(p.team), stroke: ink, width: 0.11 });
  disc(g, ahead(origin, yaw, 0.25), r * 0.42, { fill: "#ffffffdd" });
  if (!named) return;
  const [y, end] = [r + 0.65, r * ((2 * Number(p.health)) / figures.maxHealth - 1)];
  path(g, { stroke: `${ink}cc`, width: 0.34 }, [-r, y], [r, y]);
  path(g, { stroke: p.health > 30 ? green : gold, width: 0.18 }, [-r, y], [end, y]);
  label(g, p.name, { x: 0, y: y + 0.2 + 11 / camera.zoom }, isMe ? "#fff" : colourOf(p.team));
}

/** Where the server last had the player: what prediction is hiding. */
export function drawGhost(g: Context): void {
  g.setLineDash([0.2, 0.3]);
  disc(g, origin, playerRadius, { stroke: "#ffffff88", width: 0.08 });
  g.setLineDash([]);
  label(g, "server", { x: 0, y: -playerRadius - 0.3 }, "#ffffffaa");
}

export function drawCrown(g: Context, team: number, now: number): void {
  const pulse = (now % 1.4) / 1.4;
  g.globalAlpha = 1 - pulse;
  disc(g, origin, 1 + 2 * pulse, { stroke: colourOf(team) });
  g.globalAlpha = 1;
  g.translate(0, team ? -1.45 : 0.12 * Math.sin(3 * now));
  glow(g, origin, 2.2, gold, "66");
  const style = { fill: gold, stroke: "#7a5200", width: 0.09 };
  // biome-ignore format: one outline
  path(g, style, [-0.7, 0.55], [-0.9, -0.45], [-0.38, 0], [0, -0.7], [0.38, 0], [0.9, -0.45], [0.7, 0.55], [-0.7, 0.55]);
  disc(g, { x: 0, y: 0.2 }, 0.14, { fill: "#e5484d" });
}

/** Points at something beyond the edge of the screen. */
export function drawArrow(g: Context, colour: string, angle: number): void {
  g.rotate(angle);
  path(g, { fill: colour, stroke: ink }, [0.9, 0], [-0.7, 0.75], [-0.3, 0], [-0.7, -0.75], [0.9, 0]);
}
