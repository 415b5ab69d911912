// The map: what it shows of a snapshot, and how the pointer moves it and picks from it.

import { Aim } from "./aim.js";
import { Camera, clamp } from "./camera.js";
import { accent, bright, no, pick, typeColours, yes } from "./colours.js";
import { surface } from "./dom.js";
import { drawDots, drawFamilies, drawMarker, drawSightLine } from "./dots.js";
import { objectName, period } from "./format.js";
import { drawBands, drawCells, drawDensity, drawZone } from "./ground.js";

const dragPixels = 6;

/** @param {Dot} dot */
function hoverText(dot) {
  const rate = dot.Pending ? "spawn waits" : dot.Every && dot.Every > 1 && period(dot.Every);
  return [objectName(dot), dot.Ghost && "ghost", rate].filter(Boolean).join(" · ");
}

export class WorldMap {
  camera = new Camera();
  /** @type {Snapshot | undefined} */
  shot;
  #scene = "";
  /** @type {Map<number, Dot>} */
  #dots = new Map();
  #aim = new Aim();
  /** @type {[number, number] | undefined} */
  #pointer;
  /** @type {number | undefined} */
  #hovered;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{onMove: () => void, onPick: (netId: number) => void}} listeners
   */
  constructor(canvas, { onMove, onPick }) {
    this.canvas = canvas;
    this.onMove = onMove;
    this.#listen(onPick);
    const measure = () => Object.assign(this.camera, { width: canvas.clientWidth, height: canvas.clientHeight });
    measure();
    new ResizeObserver(() => {
      measure();
      this.draw();
    }).observe(canvas);
  }

  /** @param {(netId: number) => void} onPick */
  #listen(onPick) {
    const { canvas, camera } = this;
    /** @type {{at: PointerEvent, x: number, y: number, target: number | undefined, dragged: boolean} | undefined} */
    let press;
    canvas.onpointerdown = (e) => {
      this.#point(e);
      press = { at: e, x: camera.x, y: camera.y, target: this.#hovered, dragged: false };
      canvas.setPointerCapture(e.pointerId);
    };
    canvas.onpointermove = (e) => {
      if (!press) return this.#point(e);
      const dx = e.clientX - press.at.clientX,
        dy = e.clientY - press.at.clientY,
        { x, y } = press;
      press.dragged ||= Math.hypot(dx, dy) > dragPixels;
      if (press.dragged) this.move(() => camera.look(x - dx / camera.scale, y + dy / camera.scale));
    };
    canvas.onpointerup = (e) => {
      if (press && !press.dragged) {
        if (this.shot?.Map.Density) this.move(() => camera.zoom(e.offsetX, e.offsetY, 4));
        else if (press.target) onPick(press.target);
      }
      press = undefined;
    };
    canvas.onpointerleave = () => this.#point(undefined);
    canvas.onpointercancel = () => {
      press = undefined;
    };
    canvas.addEventListener(
      "wheel",
      (e) => {
        e.preventDefault();
        this.move(() => camera.zoom(e.offsetX, e.offsetY, Math.exp(-clamp(e.deltaY, -200, 200) / 400)));
      },
      { passive: false },
    );
  }

  /** @param {PointerEvent | undefined} e */
  #point(e) {
    this.#pointer = e && [e.offsetX, e.offsetY];
    this.draw();
  }

  /** @param {(camera: Camera) => void} change */
  move(change) {
    change(this.camera);
    this.draw();
    this.onMove();
  }

  /** @param {Snapshot | undefined} shot @param {string} scene */
  update(shot, scene) {
    if (scene !== this.#scene || shot?.Run !== this.shot?.Run) this.#aim.clear();
    this.shot = shot;
    this.#scene = scene;
    this.#dots = new Map(shot?.Map.Dots?.map((dot) => [dot.ID, dot]));
    this.#aim.add(this.#dots);
    this.draw();
  }

  /** Takes the picks and what they see from a later snapshot, and leaves every dot where it is. @param {Snapshot} later */
  updatePicks(later) {
    const now = new Map(later.Map.Dots?.map((dot) => [dot.ID, dot])),
      chart = this.shot?.Map ?? later.Map;
    const Dots = chart.Dots?.map((dot) => ({
      ...dot,
      Every: now.get(dot.ID)?.Every,
      Pending: now.get(dot.ID)?.Pending,
    }));
    this.update({ ...later, Map: { ...chart, Dots } }, this.#scene);
  }

  draw() {
    const g = surface(this.canvas),
      { camera, shot } = this;
    this.#hovered = this.#pointer && this.#aim.find(camera, this.#pointer, this.#hovered);
    if (!shot) return;
    const { Density, Cells, Zones = [], Dots = [] } = shot.Map;
    if (Density) drawDensity(g, camera, Density);
    if (Cells) drawCells(g, camera, Cells);
    for (const zone of Zones) drawZone(g, camera, zone);
    drawFamilies(g, camera, this.#dots);
    drawDots(g, camera, Dots, typeColours(shot), shot.Conn !== undefined);
    this.#drawPicks(g, shot);
    const hovered = this.#dots.get(this.#hovered ?? 0);
    if (hovered) drawMarker(g, camera, hovered, bright, hoverText(hovered));
  }

  /** @param {CanvasRenderingContext2D} g @param {Snapshot} shot */
  #drawPicks(g, { Conn: conn, Object: picked, Why: why, Bands = [] }) {
    /** @param {Place | undefined} place */
    const onMap = (place) => (place?.Scene === this.#scene ? [this.#dots.get(place.ID) ?? place] : []);
    const { camera } = this,
      viewpoints = conn?.Viewpoints?.flatMap(onMap) ?? [],
      [object] = onMap(picked);
    const [seer] = onMap(why?.Viewpoints?.find((v) => v.Opinion.Says === "yes") ?? conn?.Viewpoints?.[0]);
    if (object && seer) drawSightLine(g, camera, seer, object, why?.Held ? yes : no);
    for (const viewpoint of viewpoints) {
      if (!conn?.Released) drawBands(g, camera, viewpoint, Bands);
      drawMarker(g, camera, viewpoint, accent, objectName(viewpoint));
    }
    if (object) drawMarker(g, camera, object, pick, objectName(object));
  }
}
