// The bytes sent, by type and by field, and by message.

import { dim, typeColours } from "./colours.js";
import { button, el, painted, row, show } from "./dom.js";
import { rate } from "./format.js";
import { SteadyOrder } from "./steady.js";
import { arrow, expanded } from "./widgets.js";

/** @import { Flow, Rates } from "./rates.js" */

/** An order for the list itself, under "", and one for the parts of each type. @type {Map<string, SteadyOrder<string>>} */
const orders = new Map();

/** @param {Flow} flow */
const keyOf = (flow) => `${flow.kind} ${flow.name}`;

/** Returns the flows that have bytes, largest first. @type {(flows: Flow[], list: string, run: string) => Flow[]} */
function arrange(flows, list, run) {
  const order = orders.get(list) ?? new SteadyOrder("traffic"),
    byKey = new Map(flows.map((f) => [keyOf(f), f]));
  orders.set(list, order);
  const wanted = flows.filter((f) => f.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  return order.arrange(wanted.map(keyOf), run).flatMap((key) => byKey.get(key) ?? []);
}

/** @type {(shot: Snapshot, rates: Rates | undefined) => void} */
export function showTraffic(shot, rates) {
  show("total", rate(rates?.sent));
  if (!rates?.sent) return show("traffic", el("p.dim", rates ? "Nothing has been sent lately." : "Measuring…"));
  const colours = typeColours(shot);
  show(
    "traffic",
    arrange(rates.flows, "", shot.Run).map((flow) => {
      const key = keyOf(flow),
        bar = painted("div.bar", (flow.kind === "type" && colours.get(flow.name)) || dim);
      bar.style.width = `${Math.min(Math.max(1, (100 * flow.bytes) / rates.sent), 100)}%`;
      if (flow.kind !== "type")
        return el("div", row([flow.name, flow.kind === "message" && el("span.tag", "call")], rate(flow.bytes)), bar);
      return el(
        "div",
        button("plain.flow", "expand", key, row([arrow(key), flow.name], rate(flow.bytes))),
        bar,
        expanded.has(key) &&
          el(
            "div.part",
            arrange(flow.parts, key, shot.Run).map((part) =>
              row(part.kind === "field" ? el("span.value", `.${part.name}`) : part.name, rate(part.bytes)),
            ),
          ),
      );
    }),
  );
}
