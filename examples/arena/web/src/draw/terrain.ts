// The ground, the fog and the rocks. The fog here is only a picture of the server's rule: what
// lies under it never reached this client.
import { ahead, type Point } from "../field";
import figures from "../figures.gen.json";
import { type Context, type Corner, contextOf, disc, glow, gold, origin, path, tau } from "./paint";

const { halfWidth, halfHeight, sight } = figures;
const fogDetail = 7; // pixels a unit: few, so that its edges come out soft
const manyLookouts = 24;

export const bounds = [-halfWidth, -halfHeight, 2 * halfWidth, 2 * halfHeight] as const;

/** Returns an empty picture of `size` times the field, at `detail` pixels a unit. */
function layer(detail: number, size = 1): Context {
  const g = contextOf();
  g.canvas.width = Math.round(2 * halfWidth * detail * size);
  g.canvas.height = Math.round(2 * halfHeight * detail * size);
  g.setTransform(detail, 0, 0, detail, g.canvas.width / 2, g.canvas.height / 2);
  g.lineJoin = "round";
  return g;
}

function paintGround(g: Context): Context {
  for (let x = -halfWidth; x < halfWidth; x += 2) {
    for (let y = -halfHeight; y < halfHeight; y += 2) {
      g.fillStyle = (x + halfWidth + y + halfHeight) % 4 ? "#2f5560" : "#325a65";
      g.fillRect(x, y, 2.05, 2.05);
    }
  }
  for (const side of [-1, 1]) path(g, { stroke: "#ffffff1c", width: 0.12 }, [0, side * halfHeight], [0, side * 3]);
  disc(g, origin, 3, { fill: `${gold}14`, stroke: `${gold}55`, width: 0.12 });
  return g;
}

function paintRocks(g: Context): Context {
  const sides = 9;
  for (const { x, y, radius } of figures.rocks) {
    const ring = (size: number, shift: number) =>
      Array.from({ length: sides + 1 }, (_, i): Corner => {
        const corner = ahead({ x: x + shift, y: y + shift }, x + (i * tau) / sides, size * radius);
        return [corner.x, corner.y];
      });
    const [foot, top] = [ring(1.03, 0), ring(0.6, -0.12 * radius)];
    path(g, { fill: "#00000040" }, ...ring(1.06, 0.2));
    for (let i = 0; i < sides; i++) {
      const shade = `hsl(222 20% ${27 - 9 * Math.cos(x + ((i + 0.5) * tau) / sides - tau / 8)}%)`;
      path(g, { fill: shade, stroke: shade, width: 0.04 }, foot[i], foot[i + 1], top[i + 1], top[i]);
    }
    path(g, { fill: "hsl(222 18% 41%)" }, ...top);
  }
  return g;
}

function paintClouds(g: Context): Context {
  const spread = (half: number) => (4 * Math.random() - 2) * half;
  g.fillStyle = "#0b1020e0";
  g.fillRect(-2 * halfWidth, -2 * halfHeight, 4 * halfWidth, 4 * halfHeight);
  for (let i = 0; i < 170; i++) glow(g, { x: spread(halfWidth), y: spread(halfHeight) }, 3 + (i % 7), "#7484b8", "1c");
  return g;
}

const clouds = paintClouds(layer(fogDetail, 2));
const fog = layer(fogDetail);
let scenery: { detail: number; ground: Context; rocks: Context } | undefined;

/** Cuts what one look-out sees out of the fog. */
function reveal(g: Context, from: Point): void {
  g.save();
  for (const { x, y, radius } of figures.rocks) {
    const distance = Math.hypot(x - from.x, y - from.y);
    if (distance > sight + radius || distance <= radius) continue;
    const [towards, half] = [Math.atan2(y - from.y, x - from.x), Math.asin(radius / distance)];
    const edge = (side: number, reach: number) => ahead(from, towards + side * half, reach);
    const [near, far] = [distance * Math.cos(half), 4 * sight];
    g.beginPath();
    for (const at of [edge(-1, near), edge(-1, far), edge(0, far), edge(1, far), edge(1, near)]) g.lineTo(at.x, at.y);
    g.rect(...bounds);
    g.clip("evenodd"); // all but the rock's shadow
  }
  glow(g, from, sight + 0.6, "#000000", "ff", sight - 3);
  g.restore();
}

/** In a crowd, one look-out stands for all those in its square of the field. */
function thinned(lookouts: Point[]): Iterable<Point> {
  if (lookouts.length <= manyLookouts) return lookouts;
  return new Map(lookouts.map((at) => [`${Math.floor(at.x / 6)} ${Math.floor(at.y / 6)}`, at])).values();
}

/** `detail` is the screen's pixels a unit, and `now` is in seconds. */
export function drawTerrain(g: Context, detail: number, lookouts: Point[], now: number): void {
  if (scenery?.detail !== detail) {
    scenery = { detail, ground: paintGround(layer(detail)), rocks: paintRocks(layer(detail)) };
  }
  const drift = { x: 24 * Math.sin(now / 40), y: 12 * Math.cos(now / 40) };
  fog.globalCompositeOperation = "copy";
  fog.drawImage(clouds.canvas, drift.x - 2 * halfWidth, drift.y - 2 * halfHeight, 4 * halfWidth, 4 * halfHeight);
  fog.globalCompositeOperation = "destination-out";
  for (const lookout of thinned(lookouts)) reveal(fog, lookout);
  for (const picture of [scenery.ground, fog, scenery.rocks]) g.drawImage(picture.canvas, ...bounds);
}
