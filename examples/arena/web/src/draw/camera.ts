// Maps the game's units to the screen.
import { find } from "../dom";
import { clamp, type Point } from "../field";
import figures from "../figures.gen.json";

/** In a window too small for the whole field at this zoom, the camera follows the player. */
const leastZoom = 11;
const margin = 6; // pixels

export const canvas = find("field", HTMLCanvasElement);

export const camera = {
  x: 0,
  y: 0,
  /** CSS pixels a unit. */
  zoom: leastZoom,
  /** Half of what it shows, in units. */
  halfWidth: 0,
  halfHeight: 0,
};

export function aimCamera(at: Point): void {
  const [width, height] = [canvas.clientWidth / 2 - margin, canvas.clientHeight / 2 - margin];
  const zoom = Math.max(leastZoom, Math.min(width / figures.halfWidth, height / figures.halfHeight));
  const [halfWidth, halfHeight] = [width / zoom, height / zoom];
  const x = clamp(at.x, Math.max(figures.halfWidth - halfWidth, 0));
  const y = clamp(at.y, Math.max(figures.halfHeight - halfHeight, 0));
  Object.assign(camera, { x, y, zoom, halfWidth, halfHeight });
}

/** Returns where a point of the field is in the window. */
export function toScreen({ x, y }: Point): Point {
  const box = canvas.getBoundingClientRect();
  return {
    x: box.x + box.width / 2 + (x - camera.x) * camera.zoom,
    y: box.y + box.height / 2 + (y - camera.y) * camera.zoom,
  };
}
