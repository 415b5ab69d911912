// What the user has picked. It is kept in the address, so that a reload or a link shows the same.

const defaults = {
  server: "",
  /** The run of the server that the ids come from. */
  run: "",
  scene: "",
  conn: 0,
  object: 0,
  /** The lowest id in the list of connections, and its order. */
  from: 0,
  order: "id",
  /** The map's centre, and its pixels to a unit: 0 until the map is fitted. */
  x: 0,
  y: 0,
  scale: 0,
};

/** @typedef {typeof defaults} Picks */

export const orders = ["id", "rtt", "jitter", "loss", "backlog", "slowdown", "pending"];

/** @param {number} n */
export const isID = (n) => Number.isSafeInteger(n) && n >= 0;

/** @returns {Picks} */
function fromAddress() {
  const saved = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: string) => string} */
  const text = (name) => saved.get(name) ?? "";
  /** @type {(name: string, valid: (n: number) => boolean) => number} */
  const number = (name, valid) => (valid(Number(text(name))) ? Number(text(name)) : 0);
  return {
    server: text("server"),
    run: text("run"),
    scene: text("scene"),
    conn: number("conn", isID),
    object: number("object", isID),
    from: number("from", isID),
    order: orders.includes(text("order")) ? text("order") : defaults.order,
    x: number("x", Number.isFinite),
    y: number("y", Number.isFinite),
    scale: number("scale", (n) => n > 0),
  };
}

export const picks = fromAddress();

/** The picks that a change of server voids. */
export const { order: _, ...blank } = defaults;

export function savePicks() {
  const usual = new Map(Object.entries(defaults));
  const changed = Object.entries(picks).filter(([name, value]) => value !== usual.get(name));
  const hash = `#${new URLSearchParams(changed.map(([name, value]) => [name, String(value)]))}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

addEventListener("hashchange", () => location.reload());
