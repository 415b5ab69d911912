// The map's view of the ground plane, whose second axis points up.

const far = 1e9; // the largest coordinate

/** @type {(x: number, low: number, high: number) => number} */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

export class Camera {
  x = 0;
  y = 0;
  /** Pixels to a unit. */
  scale = 4;
  width = 0;
  height = 0;

  /** @returns {Rect} */
  get area() {
    const across = this.width / 2 / this.scale,
      up = this.height / 2 / this.scale;
    return { Left: this.x - across, Right: this.x + across, Bottom: this.y - up, Top: this.y + up };
  }

  /** @param {number} x @param {number} y @returns {[number, number]} */
  toScreen(x, y) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  }

  /** @param {number} scale */
  #limit(scale) {
    return clamp(scale, Math.max(this.width, this.height, 1) / (10 * far), 1e4);
  }

  /** @param {number} x @param {number} y */
  look(x, y, scale = this.scale) {
    this.x = clamp(x, -far, far);
    this.y = clamp(y, -far, far);
    this.scale = this.#limit(scale);
  }

  /** Keeps what is at a pixel where it is. @param {number} left @param {number} top @param {number} factor */
  zoom(left, top, factor) {
    const scale = this.#limit(this.scale * factor),
      shift = 1 / this.scale - 1 / scale;
    this.look(this.x + (left - this.width / 2) * shift, this.y - (top - this.height / 2) * shift, scale);
  }

  /** @param {Rect} area */
  fit({ Left, Bottom, Right, Top }) {
    const scale = 0.85 * Math.min(this.width / Math.max(Right - Left, 20), this.height / Math.max(Top - Bottom, 20));
    this.look((Left + Right) / 2, (Bottom + Top) / 2, scale);
  }

  /** Brings a place into view, close enough to tell objects apart. @param {Place} place @param {Chart} chart */
  reveal({ X, Y }, chart) {
    const { Left, Right, Bottom, Top } = this.area;
    if (chart.Density) this.look(X, Y, this.scale * Math.max(2, Math.sqrt(chart.InArea / 600)));
    else if (X < Left || X > Right || Y < Bottom || Y > Top) this.look(X, Y);
  }
}
