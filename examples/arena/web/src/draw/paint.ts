// Shapes, in the game's units.
import type { Point } from "../field";
import { camera } from "./camera";

export type Context = CanvasRenderingContext2D;
export type Corner = readonly [x: number, y: number];

export interface Style {
  readonly fill?: string | CanvasGradient;
  readonly stroke?: string;
  readonly width?: number;
}

export const tau = 2 * Math.PI;
export const origin: Point = { x: 0, y: 0 };
export const [gold, green, ink] = ["#ffd166", "#6ee7a0", "#090d17"];
export const colourOf = (team: number): string => [gold, "#56c2ff", "#ff6f7d"][team] ?? gold;

export function contextOf(canvas = document.createElement("canvas")): Context {
  const g = canvas.getContext("2d");
  if (!g) throw new Error("this browser cannot draw on a canvas");
  return g;
}

export function paint(g: Context, { fill, stroke, width = 0.1 }: Style): void {
  if (fill) {
    g.fillStyle = fill;
    g.fill();
  }
  if (stroke) {
    g.strokeStyle = stroke;
    g.lineWidth = width;
    g.stroke();
  }
}

export function disc(g: Context, { x, y }: Point, radius: number, style: Style): void {
  g.beginPath();
  g.arc(x, y, radius, 0, tau);
  paint(g, style);
}

export function path(g: Context, style: Style, ...corners: Corner[]): void {
  g.beginPath();
  for (const [x, y] of corners) g.lineTo(x, y);
  paint(g, style);
}

/** A disc that fades out from the radius `solid` on. `alpha` is two hex digits. */
export function glow(g: Context, at: Point, radius: number, colour: string, alpha: string, solid = 0): void {
  const fill = g.createRadialGradient(at.x, at.y, solid, at.x, at.y, radius);
  fill.addColorStop(0, colour + alpha);
  fill.addColorStop(1, `${colour}00`);
  disc(g, at, radius, { fill });
}

export function label(g: Context, text: string, { x, y }: Point, colour: string): void {
  g.save();
  g.translate(x, y);
  g.scale(1 / camera.zoom, 1 / camera.zoom);
  g.font = "600 11px system-ui, sans-serif";
  g.textAlign = "center";
  g.fillStyle = colour;
  g.strokeStyle = `${ink}cc`;
  g.lineWidth = 3;
  g.strokeText(text, 0, 0);
  g.fillText(text, 0, 0);
  g.restore();
}
