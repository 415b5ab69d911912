// Draws what lies under the map's dots: the density, the cells, the zones and the rate bands.

import { clamp } from "./camera.js";
import { accent, dim } from "./colours.js";
import { drawLabel } from "./dots.js";
import { period } from "./format.js";

/** @import { Camera } from "./camera.js" */

/** Smaller cells than this are not drawn. */
const leastCellPixels = 8;

/** @type {(g: CanvasRenderingContext2D, camera: Camera, density: Density) => void} */
export function drawDensity(g, camera, { Left, Bottom, Side, Columns, All = [], Seen }) {
  const most = All.reduce((a, b) => Math.max(a, b), 1);
  All.forEach((n, i) => {
    if (!n) return;
    const x = Left + (i % Columns) * Side,
      y = Bottom + Math.floor(i / Columns) * Side;
    const [left, top] = camera.toScreen(x, y + Side),
      [right, bottom] = camera.toScreen(x + Side, y);
    const x0 = Math.round(left),
      y0 = Math.round(top);
    g.globalAlpha = Seen?.[i] ? 1 : 0.12 + 0.8 * Math.sqrt(n / most);
    g.fillStyle = Seen?.[i] ? accent : Seen ? "#55657d" : "#6cb6ff";
    g.fillRect(x0, y0, Math.max(Math.round(right) - x0, 1), Math.max(Math.round(bottom) - y0, 1));
  });
  g.globalAlpha = 1;
}

/** @type {(g: CanvasRenderingContext2D, camera: Camera, cells: Cells) => void} */
export function drawCells(g, camera, { Side, Hexagonal }) {
  if (Side * camera.scale < leastCellPixels) return;
  g.beginPath();
  (Hexagonal ? traceHexagons : traceSquares)(g, camera, Side);
  g.lineWidth = 1;
  g.strokeStyle = `${dim}38`;
  g.stroke();
}

/** @type {(g: CanvasRenderingContext2D, camera: Camera, side: number) => void} */
function traceSquares(g, camera, side) {
  const { Left, Right, Bottom, Top } = camera.area;
  for (let i = Math.ceil(Left / side); i * side <= Right; i++) {
    const x = Math.round(camera.toScreen(i * side, 0)[0]) + 0.5;
    g.moveTo(x, 0);
    g.lineTo(x, camera.height);
  }
  for (let i = Math.ceil(Bottom / side); i * side <= Top; i++) {
    const y = Math.round(camera.toScreen(0, i * side)[1]) + 0.5;
    g.moveTo(0, y);
    g.lineTo(camera.width, y);
  }
}

/**
 * One hexagon is centred on the origin, with a corner at its top. Each traces three edges, and its neighbours the others.
 * @type {(g: CanvasRenderingContext2D, camera: Camera, side: number) => void}
 */
function traceHexagons(g, camera, side) {
  const { Left, Right, Bottom, Top } = camera.area,
    across = Math.sqrt(3) * side,
    up = 1.5 * side;
  for (let row = Math.floor(Bottom / up) - 1; (row - 1) * up <= Top; row++) {
    for (let column = Math.floor(Left / across - row / 2); (column + row / 2 - 1) * across <= Right; column++) {
      const x = (column + row / 2) * across,
        y = row * up;
      g.moveTo(...camera.toScreen(x - across / 2, y + side / 2));
      g.lineTo(...camera.toScreen(x, y + side));
      g.lineTo(...camera.toScreen(x + across / 2, y + side / 2));
      g.lineTo(...camera.toScreen(x + across / 2, y - side / 2));
    }
  }
}

/** @type {(g: CanvasRenderingContext2D, camera: Camera, zone: Zone) => void} */
export function drawZone(g, camera, { Name, Area, Own }) {
  /** An edge may be endless. @type {(x: number, y: number) => [number, number]} */
  const corner = (x, y) => {
    const [left, top] = camera.toScreen(x, y);
    return [clamp(left, -2, camera.width + 2), clamp(top, -2, camera.height + 2)];
  };
  const [left, top] = corner(Area.Left, Area.Top),
    [right, bottom] = corner(Area.Right, Area.Bottom);
  g.fillStyle = `${dim}18`;
  if (!Own) g.fillRect(left, top, right - left, bottom - top);
  g.lineWidth = 1;
  g.strokeStyle = g.fillStyle = dim;
  g.strokeRect(left, top, right - left, bottom - top);
  const name = Own ? `${Name} (this zone)` : Name;
  if (g.measureText(name).width + 16 < right - left && bottom - top > 24) g.fillText(name, left + 8, top + 18);
}

/** @type {(g: CanvasRenderingContext2D, camera: Camera, viewpoint: {X: number, Y: number}, bands: Band[]) => void} */
export function drawBands(g, camera, { X, Y }, bands) {
  const [x, y] = camera.toScreen(X, Y);
  g.lineWidth = 1;
  for (const { Beyond, Every } of bands) {
    const radius = Beyond * camera.scale;
    g.strokeStyle = `${accent}70`;
    g.beginPath();
    g.arc(x, y, radius, 0, 2 * Math.PI);
    g.stroke();
    if (radius > 30) drawLabel(g, x, y + radius + 9, accent, period(Every));
  }
}
