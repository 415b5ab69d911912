// Finds the dot that the user means. People click where they saw it a moment ago, or where they expect
// it next, so its recent path and its next step count too.

import { clamp } from "./camera.js";

/** @typedef {[number, number]} Pixel */

const memoryMillis = 1200,
  reachPixels = 14;
/** How many pixels farther a step counts for each snapshot from now, and nearer for the dot that is marked already. */
const agePixels = 1.5,
  markedPixels = 3;
/** A longer step is a jump, of which only the start counts. */
const longestStepPixels = 120;

/** @type {(pointer: Pixel, from: Pixel, to: Pixel) => number} */
function distanceToStep([left, top], [x, y], [toX, toY]) {
  const dx = toX - x,
    dy = toY - y,
    square = dx * dx + dy * dy;
  const along =
    square > 0 && square < longestStepPixels ** 2 ? clamp(((left - x) * dx + (top - y) * dy) / square, 0, 1) : 0;
  return Math.hypot(x + along * dx - left, y + along * dy - top);
}

/** Scores a dot by its places, the latest first: the lower the likelier. @type {(pointer: Pixel, places: Pixel[]) => number} */
function scoreOf(pointer, places) {
  const [now, before = now] = places;
  if (!now || !before) return Infinity;
  /** @type {(from: Pixel, to: Pixel, age: number) => number} */
  const score = (from, to, age) => {
    const distance = distanceToStep(pointer, from, to);
    return distance < reachPixels ? distance + age * agePixels : Infinity;
  };
  const next = score(now, [2 * now[0] - before[0], 2 * now[1] - before[1]], 2);
  return Math.min(next, ...places.map((place, age) => score(place, places[age - 1] ?? place, age)));
}

export class Aim {
  /** The latest first. @type {{until: number, dots: Map<number, Dot>}[]} */
  #frames = [];

  /** @param {Map<number, Dot>} dots by netId */
  add(dots) {
    const now = performance.now();
    if (this.#frames[0]) this.#frames[0].until = now + memoryMillis;
    this.#frames = [{ until: Infinity, dots }, ...this.#frames.filter((frame) => frame.until > now)];
  }

  clear() {
    this.#frames = [];
  }

  /**
   * @param {import("./camera.js").Camera} camera
   * @param {Pixel} pointer
   * @param {number | undefined} marked
   * @returns {number | undefined} a netId
   */
  find(camera, pointer, marked) {
    const now = performance.now(),
      frames = this.#frames.filter((frame) => frame.until > now);
    let nearest,
      least = Infinity;
    for (const id of frames[0]?.dots.keys() ?? []) {
      const places = frames.flatMap(({ dots }) => dots.get(id) ?? []).map((dot) => camera.toScreen(dot.X, dot.Y));
      const score = scoreOf(pointer, places) - (id === marked ? markedPixels : 0);
      if (score < least) [nearest, least] = [id, score];
    }
    return nearest;
  }
}
