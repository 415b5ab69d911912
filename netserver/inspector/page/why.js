// Why the picked connection does or does not see the picked object.

import { el, row, show } from "./dom.js";
import { decimal, objectName, period } from "./format.js";
import { objectLink } from "./widgets.js";

/** The lines of the visibility table, by the server's names for them. */
const reasons = new Map([
  ["not ready", "the connection is not ready, so it sees nothing"],
  ["no viewpoint", "the connection has no player or other viewpoint, so it sees nothing"],
  ["owner", "the connection owns the object"],
  ["ForceHidden", "the object is ForceHidden, so only its owner sees it"],
  ["ForceShown", "the object is ForceShown"],
  ["pinned", "the object is pinned to the connection with AddObserver"],
  ["PinnedOnly", "the object is PinnedOnly, and is not pinned to the connection"],
  ["TeamOnly", "the object is TeamOnly, and the connection's player is not on its team"],
  ["no manager", "there is no interest manager to hide it"],
  ["manager", "the interest manager decides"],
]);

/** @param {string} answer */
function says(answer) {
  if (answer === "yes") return el("b.yes", "sees");
  if (answer === "no") return el("b.no", "does not see");
  return el(answer === "not asked" ? "span.dim" : "b.warn", answer);
}

/** @type {(o: Opinion) => HTMLElement} */
const opinion = (o) =>
  el("div.opinion", row(o.Name, says(o.Says)), o.Note && el("small", o.Note), o.Parts?.map(opinion));

/** @param {Explanation} why */
function delivery(why) {
  if (why.Pending) return el("p.warn", "Its spawn still waits, so the client does not have it.");
  return why.Every !== undefined && el("p.dim", `Its transform is sent ${period(why.Every)}, if it needs an update.`);
}

/** @param {Snapshot} shot */
export function showWhy({ Why: why, Conn: c, Object: o }) {
  if (!why || !c || !o)
    return show(
      "why",
      el("p.dim", "With a connection and an object picked, this says why the one does or does not see the other."),
    );
  const changed = why.Says === (why.Held ? "no" : "yes");
  const lead = changed
    ? `That was at the last tick. From the next it will${why.Held ? " not" : ""}, because`
    : "Because";
  show(
    "why",
    el(
      `p.verdict.${why.Held ? "yes" : "no"}`,
      `Connection ${c.ID} ${why.Held ? "sees" : "does not see"} ${objectName(o)}`,
    ),
    el(
      changed ? "p.warn" : "p",
      why.Rule === "manager" && !changed ? "The interest manager decides." : `${lead} ${reasons.get(why.Rule)}.`,
    ),
    why.Viewpoints?.map((v) =>
      el(
        "div.viewpoint",
        row(["From ", objectLink(v)], el("small", `${decimal(v.Distance)} away`)),
        opinion(v.Opinion),
      ),
    ),
    delivery(why),
  );
}
