// The picked object.

import { button, el, show, titled } from "./dom.js";
import { count, decimal, objectName, period, sceneName, vector } from "./format.js";
import { picks } from "./picks.js";
import { SteadyOrder } from "./steady.js";
import { commas, expandable, heading, more, objectLink, objectLinks, pair, quiet } from "./widgets.js";

/** @type {SteadyOrder<number>} */
const observerOrder = new SteadyOrder("observers");

/** @param {Piece[]} pieces */
const text = (pieces) =>
  el(
    "span.value",
    pieces.map((p) => (p.Ref ? button("link", "object", p.Ref, p.Text) : p.Text)),
  );

/** @param {Field} f */
function field(f) {
  const name = titled(
    el("span", f.Name, f.Audience && el("span.tag", f.Audience), f.OwnerWrites && el("span.tag", "client")),
    `${f.Name}: ${f.Kind}`,
  );
  const key = `field ${f.Name}`,
    { Len = 0, Items = [] } = f;
  if (f.Value) return expandable(key, name, text(f.Value));
  if (!Len) return expandable(key, name, quiet("empty"));
  const whole = [Items.map((item) => el("div", text(item))), more(Len, Items.length)];
  return expandable(key, name, [quiet(`${count(Len)}: `), commas(Items.slice(0, 12).map(text))], whole);
}

/** @param {ObjectDetail} o */
function ownership({ Ghost: ghost, Owner: owner }) {
  if (!ghost) return pair("owner", owner ? button("link", "conn", owner, `connection ${owner}`) : quiet("none"));
  const player = ghost.OwningPlayer > 0 && [
    ", owned by ",
    button("link", "object", ghost.OwningPlayer, `#${ghost.OwningPlayer}`),
  ];
  return pair("ghost of", [
    ghost.Zone ? button("link", "zone", ghost.Zone, `zone ${ghost.Zone}`) : "a zone, in a handover",
    player,
  ]);
}

/** @param {ObjectDetail} o */
function observers({ ID, Observers = [], ObserverCount }) {
  const ids = observerOrder.arrange(Observers, `${picks.run} ${ID}`);
  const beyond = ObserverCount > Observers.length ? Math.max(...Observers) : Infinity; // those are only not listed
  const chips = ids.map((id) =>
    button(Observers.includes(id) || id > beyond ? "chip" : "chip.gone", "conn", id, String(id)),
  );
  return Object.assign(el("div.chips", chips, more(ObserverCount, Observers.length)), { id: "observers" });
}

/** @param {ObjectDetail} o */
function settings(o) {
  /** @param {(string | false)[]} words @param {string} otherwise */
  const list = (words, otherwise) => words.filter(Boolean).join(", ") || quiet(otherwise);
  const { Exempt, Every, Priority } = o.Rate,
    priority = Number(Priority.toPrecision(4));
  return [
    pair("scene", sceneName(o.Scene)),
    pair("team", o.Team ? String(o.Team) : quiet("none")),
    pair(
      "ranges",
      list(
        [o.ViewRange > 0 && `view ${decimal(o.ViewRange)}`, o.VisibleRange > 0 && `visible ${decimal(o.VisibleRange)}`],
        "the strategy's",
      ),
    ),
    pair(
      "rate",
      list(
        [Exempt && "exempt", Every > 1 && `at most ${period(Every)}`, priority !== 1 && `priority ${priority}`],
        "the default",
      ),
    ),
    pair(
      "flags",
      list(
        [
          o.Visibility,
          o.Lookout && "look-out",
          o.OutlivesOwner && "outlives its owner",
          o.FollowsOwner && "follows its owner",
        ],
        "none",
      ),
    ),
  ];
}

/** @param {Snapshot} shot */
export function showObject({ Object: o }) {
  if (!picks.object) return show("object", el("p.dim", "Pick an object on the map to see its fields and observers."));
  if (!o) return show("object", heading(`Object #${picks.object}`, "object"), el("p.dim", "It is not spawned here."));
  show(
    "object",
    heading([el("span.warn", objectName(o)), o.Ghost && el("span.tag", "ghost")], "object"),
    el(
      "div.pairs",
      pair("position", [vector(o.Position), quiet(`, yaw ${Math.round((o.Yaw * 180) / Math.PI) % 360}°`)]),
      ownership(o),
      pair("parent", o.Parent ? [objectLink(o.Parent), `, at ${vector(o.LocalPosition)}`] : quiet("none")),
      expandable("children", "children", objectLinks(o.Children, o.ChildCount)),
    ),
    o.Fields && [el("h3", "Fields"), el("div.pairs.fields", o.Fields.map(field))],
    el("h3", `Observers: ${count(o.ObserverCount)}`),
    observers(o),
    el("h3", "Settings"),
    el("div.pairs", settings(o)),
  );
}
