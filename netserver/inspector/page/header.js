// The figures at the top of the page.

import { el, show, titled } from "./dom.js";
import { count, rate } from "./format.js";

/** @type {(shot: Snapshot, rates: import("./rates.js").Rates | undefined) => void} */
export function showHeader({ Stats, Ghosts, TickLength }, rates) {
  /** @type {(value: string, name: string, hint: string) => HTMLElement} */
  const figure = (value, name, hint) => titled(el("span", el("b", value), el("span.dim", ` ${name}`)), hint);
  const ticks = rates ? rates.ticks.toFixed(rates.ticks < 10 ? 1 : 0) : "–";
  show(
    "figures",
    figure(
      count(Stats.Objects),
      Ghosts ? `+ ${count(Ghosts)} ghosts` : "objects",
      "The objects that this server runs, and its ghosts",
    ),
    figure(
      count(Stats.Connections),
      "connections",
      `${count(Stats.Interrupted)} interrupted, and ${count(Stats.Handshakes)} more waiting to be admitted`,
    ),
    figure(
      ticks,
      `of ${Math.round(1e9 / TickLength)} ticks/s`,
      `The real rate, and Config.TickRate. It has played ${count(Stats.Ticks)} ticks`,
    ),
    figure(rate(rates?.sent), "out", "Payload to all connections, without the transport's headers"),
    figure(rate(rates?.received), "in", "Payload from all connections"),
  );
}
