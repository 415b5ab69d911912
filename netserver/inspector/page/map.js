// The map: a camera over the ground plane, whose second axis points up.

import { surface, typeColours } from "./dom.js";

const far = 1e9; // the largest coordinate
const accent = "#5ad1c4", pick = "#ffc857";
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

export class WorldMap {
  x = 0;
  y = 0;
  scale = 4; // pixels to a unit
  shot = null;
  scene = "";
  hovered = null;

  constructor(canvas, { onMove, onPick }) {
    this.canvas = canvas;
    this.onMove = onMove;
    let press = null;
    canvas.onpointerdown = (e) => {
      press = { at: e, x: this.x, y: this.y, dragged: false };
      canvas.setPointerCapture(e.pointerId);
    };
    canvas.onpointermove = (e) => {
      if (!press) {
        this.hovered = this.dotAt(e)?.ID;
        return this.draw();
      }
      const dx = e.clientX - press.at.clientX, dy = e.clientY - press.at.clientY;
      press.dragged ||= Math.hypot(dx, dy) > 4;
      if (press.dragged) this.look(press.x - dx / this.scale, press.y + dy / this.scale);
    };
    canvas.onpointerup = (e) => {
      if (press && !press.dragged) {
        if (this.shot?.Map.Density) this.zoom(e, 4);
        else onPick(this.dotAt(e)?.ID ?? 0);
      }
      press = null;
    };
    canvas.onpointerleave = () => (this.hovered = null);
    canvas.onpointercancel = () => (press = null);
    canvas.addEventListener("wheel", (e) => {
      e.preventDefault();
      this.zoom(e, Math.exp(-clamp(e.deltaY, -200, 200) / 400));
    }, { passive: false });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get width() { return this.canvas.clientWidth; }
  get height() { return this.canvas.clientHeight; }

  get area() {
    const across = this.width / 2 / this.scale, up = this.height / 2 / this.scale;
    return { left: this.x - across, right: this.x + across, bottom: this.y - up, top: this.y + up };
  }

  toScreen(x, y) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  }

  limit(scale) { return clamp(scale, Math.max(this.width, this.height, 1) / (10 * far), 1e4); }

  look(x, y, scale = this.scale) {
    Object.assign(this, { x: clamp(x, -far, far), y: clamp(y, -far, far), scale: this.limit(scale) });
    this.draw();
    this.onMove();
  }

  // zoom keeps what is under the pointer where it is.
  zoom(e, factor) {
    const scale = this.limit(this.scale * factor), shift = 1 / this.scale - 1 / scale;
    this.look(this.x + (e.offsetX - this.width / 2) * shift, this.y - (e.offsetY - this.height / 2) * shift, scale);
  }

  fit({ Left, Bottom, Right, Top }) {
    const scale = 0.85 * Math.min(this.width / Math.max(Right - Left, 20), this.height / Math.max(Top - Bottom, 20));
    this.look((Left + Right) / 2, (Bottom + Top) / 2, scale);
  }

  // reveal brings a place into view, close enough to tell objects apart.
  reveal({ X, Y }) {
    const { left, right, bottom, top } = this.area, chart = this.shot?.Map;
    if (chart?.Density) this.look(X, Y, this.scale * Math.max(2, Math.sqrt(chart.InArea / 600)));
    else if (X < left || X > right || Y < bottom || Y > top) this.look(X, Y);
  }

  dotAt(e) {
    let nearest = null, reach = 14;
    for (const dot of this.shot?.Map.Dots ?? []) {
      const [x, y] = this.toScreen(dot.X, dot.Y), distance = Math.hypot(x - e.offsetX, y - e.offsetY);
      if (distance < reach) [nearest, reach] = [dot, distance];
    }
    return nearest;
  }

  update(shot, scene) {
    Object.assign(this, { shot, scene });
    this.draw();
  }

  draw() {
    const g = surface(this.canvas);
    if (!this.shot) return;
    const { Map: chart, Conn: conn, Object: object } = this.shot;
    g.font = "11px system-ui, sans-serif";
    if (chart.Density) this.drawDensity(g, chart.Density);
    this.drawCells(g, chart.CellSide);
    if (chart.Dots) this.drawDots(g, chart.Dots);
    const here = (place) => place?.Scene === this.scene;
    const viewpoints = conn?.Viewpoints.filter(here) ?? [];
    if (here(object) && viewpoints.length) this.drawSightLine(g, viewpoints[0], object);
    for (const viewpoint of viewpoints) this.drawMarker(g, viewpoint, accent, viewpoint.ID !== object?.ID);
    if (here(object)) this.drawMarker(g, object, pick, true);
    const hovered = chart.Dots?.find((dot) => dot.ID === this.hovered);
    if (hovered) this.drawMarker(g, hovered, "#dde5f0", true);
  }

  drawCells(g, side) {
    if (side * this.scale < 8) return;
    const { left, right, bottom, top } = this.area;
    g.fillStyle = "#8e9db226";
    for (let i = Math.ceil(left / side); i * side <= right; i++) g.fillRect(Math.round(this.toScreen(i * side, 0)[0]), 0, 1, this.height);
    for (let i = Math.ceil(bottom / side); i * side <= top; i++) g.fillRect(0, Math.round(this.toScreen(0, i * side)[1]), this.width, 1);
  }

  drawDensity(g, { Left, Bottom, Side, Columns, All, Seen }) {
    const most = All.reduce((a, b) => Math.max(a, b));
    All.forEach((n, i) => {
      if (!n) return;
      const x = Left + (i % Columns) * Side, y = Bottom + Math.floor(i / Columns) * Side;
      const [x0, y0] = this.toScreen(x, y + Side).map(Math.round), [x1, y1] = this.toScreen(x + Side, y).map(Math.round);
      g.globalAlpha = Seen?.[i] ? 1 : 0.12 + 0.8 * Math.sqrt(n / most);
      g.fillStyle = Seen?.[i] ? accent : Seen ? "#55657d" : "#6cb6ff";
      g.fillRect(x0, y0, Math.max(x1 - x0, 1), Math.max(y1 - y0, 1));
    });
    g.globalAlpha = 1;
  }

  // An owned object is larger and shows its facing; a ForceHidden one is hollow.
  drawDots(g, dots) {
    const colours = typeColours(this.shot), size = dots.length > 1200 ? 2.2 : 3.4;
    g.lineWidth = 1.5;
    for (const dot of dots) {
      const [x, y] = this.toScreen(dot.X, dot.Y), radius = dot.Owner ? size * 1.5 : size;
      g.globalAlpha = this.shot.Conn && !dot.Seen ? 0.24 : 1;
      g.fillStyle = g.strokeStyle = colours.get(dot.Type);
      g.beginPath();
      g.arc(x, y, radius, 0, 2 * Math.PI);
      if (!dot.Hidden) g.fill();
      if (dot.Owner) {
        g.moveTo(x, y);
        g.lineTo(x + 2 * radius * Math.cos(dot.Heading ?? 0), y - 2 * radius * Math.sin(dot.Heading ?? 0));
      }
      if (dot.Hidden || dot.Owner) g.stroke();
    }
    g.globalAlpha = 1;
  }

  drawSightLine(g, from, to) {
    g.save();
    g.strokeStyle = this.shot.Why.Held ? "#6fdc8c" : "#ff8389";
    g.setLineDash([4, 4]);
    g.beginPath();
    g.moveTo(...this.toScreen(from.X, from.Y));
    g.lineTo(...this.toScreen(to.X, to.Y));
    g.stroke();
    g.restore();
  }

  drawMarker(g, place, colour, named) {
    const [x, y] = this.toScreen(place.X, place.Y), name = `${place.Type} #${place.ID}`;
    g.strokeStyle = colour;
    g.lineWidth = 2;
    g.beginPath();
    g.arc(x, y, 11, 0, 2 * Math.PI);
    g.stroke();
    if (!named) return;
    g.fillStyle = "#0d1219d9";
    const width = g.measureText(name).width;
    g.fillRect(x - width / 2 - 4, y - 32, width + 8, 18);
    g.fillStyle = colour;
    g.fillText(name, x - width / 2, y - 19);
  }
}
