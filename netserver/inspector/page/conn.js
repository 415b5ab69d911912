// The picked connection.

import { el, show } from "./dom.js";
import { count, counted, percent, rate, size, time } from "./format.js";
import { picks } from "./picks.js";
import { expandable, heading, objectLinks, pair, quiet } from "./widgets.js";

/** An idle client sends four keep-alives a second, so this much silence means trouble. */
const silentNanos = 750e6;

/** @param {ConnDetail} c */
function byRate(c) {
  const bands = c.ByRate.flatMap((n, level) => (n ? [`${count(n)} at ${level ? `1/${2 ** level}` : "full"}`] : []));
  return bands.join(", ") || quiet("none");
}

/** @type {(shot: Snapshot, rates: import("./rates.js").Rates | undefined) => void} */
export function showConn({ Conn: c }, rates) {
  if (!picks.conn)
    return show("conn", el("p.dim", "Pick a connection in the table to see its link, and what it sees."));
  if (!c) return show("conn", heading(`Connection ${picks.conn}`, "conn"), el("p.dim", "It is not connected."));
  const q = c.Quality,
    tags = [c.Interrupted && "interrupted", !c.Ready && "not ready", c.Released && "first release"];
  show(
    "conn",
    heading([`Connection ${c.ID}`, tags.map((tag) => tag && el("span.tag", tag))], "conn"),
    el(
      "div.pairs",
      pair("address", [c.Addr, c.Scene && `, sent to ${c.Scene}`]),
      pair(
        "link",
        q.Silence >= silentNanos
          ? el("span.no", `silent for ${time(q.Silence)}`)
          : `RTT ${time(q.RTT)} ± ${time(q.Jitter)}, ${percent(q.Loss)} lost`,
      ),
      pair("backlog", `${time(q.Backlog)} behind, ${size(q.BacklogBytes)} on its way`),
      pair("out", [
        rate(rates?.sentTo.get(c.ID)),
        c.Budget ? ` of a budget of ${rate(c.Budget)}` : quiet(", no budget"),
      ]),
      pair(
        "slowed",
        c.Slowdown
          ? el("span.warn", `by ${counted(c.Slowdown, "step")}, for its link${c.Budget ? " or budget" : ""}`)
          : quiet("no"),
      ),
      pair("sees", [counted(c.Seen, "object"), c.Pending > 0 && el("span.warn", `, ${count(c.Pending)} not yet sent`)]),
      pair("rates", byRate(c)),
      expandable("viewpoints", "through", objectLinks(c.Viewpoints, c.ViewpointCount)),
    ),
  );
}
