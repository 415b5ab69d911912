// Draws the map's objects, and the marks on those that are picked.

import { dim, dimmed, ground } from "./colours.js";

/** @import { Camera } from "./camera.js" */
/** @typedef {{X: number, Y: number}} Point */

/**
 * An owned object is larger and shows its facing, a ForceHidden one is hollow, and a ghost is a diamond.
 * With dimUnseen, those that the picked connection sees are drawn over the others.
 * @type {(g: CanvasRenderingContext2D, camera: Camera, dots: Dot[], colours: Map<string, string>, dimUnseen: boolean) => void}
 */
export function drawDots(g, camera, dots, colours, dimUnseen) {
  const size = dots.length > 1200 ? 2.2 : 3.4,
    dimColours = new Map([...colours].map(([type, colour]) => [type, dimmed(colour)]));
  /** @type {(dot: Dot, palette: Map<string, string>) => void} */
  const draw = (dot, palette) => {
    const [x, y] = camera.toScreen(dot.X, dot.Y),
      radius = dot.Owner || dot.Ghost ? size * 1.5 : size;
    g.fillStyle = g.strokeStyle = palette.get(dot.Type) ?? dim;
    g.beginPath();
    if (dot.Ghost)
      for (let i = 0; i <= 4; i++)
        g.lineTo(x + radius * Math.cos((i * Math.PI) / 2), y + radius * Math.sin((i * Math.PI) / 2));
    else g.arc(x, y, radius, 0, 2 * Math.PI);
    if (!dot.Hidden) g.fill();
    if (dot.Owner) {
      g.moveTo(x, y);
      g.lineTo(x + 2 * radius * Math.cos(dot.Heading ?? 0), y - 2 * radius * Math.sin(dot.Heading ?? 0));
    }
    if (dot.Hidden || dot.Owner) g.stroke();
  };
  g.lineWidth = 1.5;
  for (const dot of dots) if (dimUnseen && !dot.Every) draw(dot, dimColours);
  for (const dot of dots) if (!dimUnseen || dot.Every) draw(dot, colours);
}

/** Joins each child to its parent. @type {(g: CanvasRenderingContext2D, camera: Camera, dots: Map<number, Dot>) => void} */
export function drawFamilies(g, camera, dots) {
  g.beginPath();
  for (const child of dots.values()) {
    const parent = dots.get(child.Parent ?? 0);
    if (!parent) continue;
    g.moveTo(...camera.toScreen(child.X, child.Y));
    g.lineTo(...camera.toScreen(parent.X, parent.Y));
  }
  g.lineWidth = 1;
  g.strokeStyle = "#5b6a80";
  g.stroke();
}

/** @type {(g: CanvasRenderingContext2D, camera: Camera, from: Point, to: Point, colour: string) => void} */
export function drawSightLine(g, camera, from, to, colour) {
  g.lineWidth = 1.5;
  g.strokeStyle = colour;
  g.setLineDash([4, 4]);
  g.beginPath();
  g.moveTo(...camera.toScreen(from.X, from.Y));
  g.lineTo(...camera.toScreen(to.X, to.Y));
  g.stroke();
  g.setLineDash([]);
}

/** @type {(g: CanvasRenderingContext2D, camera: Camera, at: Point, colour: string, name: string) => void} */
export function drawMarker(g, camera, at, colour, name) {
  const [x, y] = camera.toScreen(at.X, at.Y);
  g.strokeStyle = colour;
  g.lineWidth = 2;
  g.beginPath();
  g.arc(x, y, 11, 0, 2 * Math.PI);
  g.stroke();
  drawLabel(g, x, y - 23, colour, name);
}

/** Centres a text on a pixel. @type {(g: CanvasRenderingContext2D, x: number, y: number, colour: string, text: string) => void} */
export function drawLabel(g, x, y, colour, text) {
  const { width } = g.measureText(text);
  g.fillStyle = `${ground}e6`;
  g.fillRect(x - width / 2 - 4, y - 8, width + 8, 16);
  g.fillStyle = colour;
  g.fillText(text, x - width / 2, y + 4);
}
