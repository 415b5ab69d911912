// Finds the dot that the user means. People click where they saw it a moment ago, so its recent places count too.

const memoryMillis = 900,
  reachPixels = 14;
/** How many pixels farther a place counts for each snapshot of its age, and nearer for the dot that is marked already. */
const agePixels = 1.5,
  markedPixels = 3;

export class Aim {
  /** The latest first. @type {{until: number, dots: Dot[]}[]} */
  #frames = [];

  /** @param {Dot[]} dots */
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
   * @param {[number, number]} pointer
   * @param {number | undefined} marked
   * @returns {number | undefined} a netId
   */
  find(camera, [left, top], marked) {
    const now = performance.now(),
      shown = new Set(this.#frames[0]?.dots.map((dot) => dot.ID));
    let nearest,
      least = Infinity;
    for (const [age, { dots }] of this.#frames.filter((frame) => frame.until > now).entries()) {
      for (const dot of dots) {
        const [x, y] = camera.toScreen(dot.X, dot.Y),
          distance = Math.hypot(x - left, y - top);
        const score = distance + age * agePixels - (dot.ID === marked ? markedPixels : 0);
        if (distance < reachPixels && score < least && shown.has(dot.ID)) [nearest, least] = [dot.ID, score];
      }
    }
    return nearest;
  }
}
