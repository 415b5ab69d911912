// The table of connections.

import { button, el, show, titled } from "./dom.js";
import { count, objectName, percent, rate, time } from "./format.js";
import { picks } from "./picks.js";
import { SteadyOrder } from "./steady.js";

/** @import { Children } from "./dom.js" */
/** @import { Rates } from "./rates.js" */

/** @type {(text: string, bad: boolean) => Children} */
const flagged = (text, bad) => el(bad ? "span.warn" : "span", text);

/** @param {ConnRow} c */
function playerOf(c) {
  if (c.Interrupted) return el("span.no", "interrupted");
  if (!c.Ready) return el("span.warn", "not ready");
  return c.Player ? objectName(c.Player) : el("span.dim", "no player");
}

/** @type {{name: string, hint: string, order?: string, cell: (c: ConnRow, rates: Rates | undefined) => Children}[]} */
const columns = [
  { name: "id", hint: "Conn.ID", order: "id", cell: (c) => el("b", String(c.ID)) },
  { name: "address", hint: "Conn.RemoteAddr", cell: (c) => c.Addr },
  { name: "player", hint: "Its player, or why it has none", cell: playerOf },
  { name: "RTT", hint: "The round trip", order: "rtt", cell: (c) => time(c.Quality.RTT) },
  { name: "jitter", hint: "How much the round trip varies", order: "jitter", cell: (c) => time(c.Quality.Jitter) },
  {
    name: "loss",
    hint: "Datagrams lost. TCP and WebSocket hide theirs",
    order: "loss",
    cell: (c) => percent(c.Quality.Loss),
  },
  {
    name: "backlog",
    hint: "How far behind its link is",
    order: "backlog",
    cell: (c) => flagged(time(c.Quality.Backlog), c.Quality.Backlog > 0),
  },
  { name: "out", hint: "Payload sent to it", cell: (c, rates) => rate(rates?.sentTo.get(c.ID)) },
  { name: "budget", hint: "Config.Budget, or Conn.SetBudget", cell: (c) => (c.Budget ? rate(c.Budget) : "–") },
  {
    name: "slowed",
    hint: "Steps by which its link or its budget slows its transforms",
    order: "slowdown",
    cell: (c) => flagged(String(c.Slowdown), c.Slowdown > 0),
  },
  {
    name: "waiting",
    hint: "Spawns that wait",
    order: "pending",
    cell: (c) => flagged(count(c.Pending), c.Pending > 0),
  },
];

export class ConnTable {
  /** @type {SteadyOrder<number>} */
  #order = new SteadyOrder("conns");
  /** The connections in the table that have not gone. @type {number[]} */
  #open = [];
  /** Those that the last request asked for by id. @type {number[]} */
  #asked = [];

  get #subject() {
    return JSON.stringify([picks.server, picks.run, picks.from, picks.order]);
  }

  /** Returns the rows that the next answer must have: all of them, while the pointer is over the table. */
  rowsToKeep() {
    this.#asked = this.#order.holds(this.#subject) ? this.#open : [];
    return this.#asked;
  }

  /** @param {Snapshot} shot @param {Rates | undefined} rates */
  show({ Conns: { Rows = [], More, Total } }, rates) {
    const held = this.#order.holds(this.#subject),
      byID = new Map(Rows.map((c) => [c.ID, c]));
    // The pointer has come since the request, so a row that is missing may only have made way for another.
    if (held && this.#open.some((id) => !byID.has(id) && !this.#asked.includes(id))) return;
    this.#open = [...byID.keys()];
    const ids = this.#order.arrange(this.#open, this.#subject);
    show(
      "columns",
      columns.map(({ name, hint, order }) =>
        order
          ? titled(
              button(order === picks.order ? "link" : "plain", "order", order, name),
              `${hint}. Click to sort by it`,
            )
          : titled(el("span", name), hint),
      ),
    );
    show(
      "conns",
      ids.map((id) => {
        const c = byID.get(id),
          cells = c
            ? columns.map(({ cell }) => el("span", cell(c, rates)))
            : [el("span.dim", String(id)), el("span.dim", "gone")];
        return button(id === picks.conn ? "columns.picked" : "columns", "conn", id, cells);
      }),
      !ids.length && el("p.dim", Total ? "None from that id on." : "Nobody is connected."),
    );
    show(
      "listing",
      `${count(Rows.length)} of ${count(Total)}`,
      picks.order !== "id" && ", worst first",
      held && ". The rows hold still under the pointer",
    );
    show(
      "paging",
      Object.assign(button("link", "from", 0, "first"), { disabled: picks.from <= 1 }),
      Object.assign(button("link", "from", Math.max(0, ...ids) + 1, "next"), {
        disabled: !More || picks.order !== "id",
      }),
    );
  }
}
