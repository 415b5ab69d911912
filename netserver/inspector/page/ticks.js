// Tick time by phase: a chart with a bar for each snapshot, and the means.

import { dim, no } from "./colours.js";
import { byId, row, show, surface } from "./dom.js";
import { decimal, time } from "./format.js";
import { meanPhases, phaseNames, total } from "./rates.js";

const colours = { Receive: "#6cb6ff", Game: "#8ddb8c", Interest: "#ffc857", Encode: "#f78fb3", Assemble: "#c5a3ff" };
const columns = 48,
  axisWidth = 52,
  margin = 8;

/** Returns the least of 1, 2, 5, 10, 20 and so on that is no less than x. @param {number} x */
function roundUp(x) {
  const unit = 10 ** Math.floor(Math.log10(x));
  return unit * ([1, 2, 5].find((n) => n * unit >= x) ?? 10);
}

export class TickChart {
  /** @type {Phases[]} */
  #bars = [];
  /** @type {Snapshot | undefined} */
  #last;
  #canvas = byId("ticks", HTMLCanvasElement);
  #zoom = byId("zoom-ticks", HTMLInputElement);

  constructor() {
    this.#zoom.onchange = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** @param {Snapshot} shot @param {import("./rates.js").Rates | undefined} rates */
  add(shot, rates) {
    const last = this.#last?.Run === shot.Run ? this.#last : undefined;
    this.#bars = [...(last ? this.#bars : []), meanPhases((last ?? shot).Stats, shot.Stats)].slice(-columns);
    this.#last = shot;
    const mean = rates?.phases ?? shot.Stats.LastTick;
    show("budget", `${time(total(mean))} of ${decimal(shot.TickLength / 1e6)} ms`);
    show(
      "phases",
      phaseNames.map((name) => row(name, time(mean[name]), colours[name])),
    );
    this.#draw();
  }

  #draw() {
    const g = surface(this.#canvas),
      { clientWidth: width, clientHeight: height } = this.#canvas;
    if (!this.#last) return;
    const budget = this.#last.TickLength,
      step = (width - axisWidth) / columns;
    const top = roundUp(Math.max(this.#zoom.checked ? 1e4 : budget, ...this.#bars.map(total)));
    /** @param {number} nanos */
    const yOf = (nanos) => Math.round(height - margin - ((height - 2 * margin) * nanos) / top);
    g.textAlign = "right";
    for (const mark of [0, top / 2, top]) {
      g.fillStyle = dim;
      g.fillText(time(mark), axisWidth - 4, yOf(mark) + 4);
      g.fillStyle = `${dim}33`;
      g.fillRect(axisWidth, yOf(mark), width, 1);
    }
    this.#bars.forEach((phases, i) => {
      let below = 0;
      for (const name of phaseNames) {
        g.fillStyle = colours[name];
        g.fillRect(
          width - (this.#bars.length - i) * step,
          yOf(below),
          step - 1,
          yOf(below + phases[name]) - yOf(below),
        );
        below += phases[name];
      }
    });
    g.fillStyle = no;
    g.textAlign = "left";
    if (budget <= top) g.fillRect(axisWidth, yOf(budget), width, 1);
    g.fillText(
      budget <= top ? "budget" : "budget ↑",
      axisWidth + 2,
      budget > 0.8 * top ? yOf(Math.min(budget, top)) + 11 : yOf(budget) - 3,
    );
  }
}
