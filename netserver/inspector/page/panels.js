// The panels: the list of connections, and the details of what is picked.

import { button, count, decimal, el, millis, row, sceneName, show } from "./dom.js";

const objectLink = (place) => button("link", "object", place.ID, `${place.Type} #${place.ID}`);
const heading = (title, action) => el("h2", title, button("link", action, 0, "clear"));
const more = (total, shown) => total > shown && el("span.dim", ` and ${count(total - shown)} more`);
const pairs = (...entries) =>
  el("div.pairs", entries.filter(Boolean).map(([name, value]) => [el("span.dim", name), el("div", value)]));

export function showConns({ Conns: list }, picked) {
  show("conns",
    list.Rows.map((c) => button(c.ID === picked.conn ? "row.picked" : "row", "conn", c.ID,
      el("b", c.ID), el("span.grow", c.Addr), el("small", !c.Ready ? "not ready" : c.Player ? `#${c.Player.ID}` : "no player"))),
    !list.Rows.length && el("p.dim", list.Total ? "None from that id on." : "Nobody is connected."),
    el("div.row", picked.from > 1 && button("link", "from", 0, "first"), el("span.grow"),
      list.More && button("link", "from", list.Rows.at(-1).ID + 1, "next")));
}

export function showConn({ Conn: c, Map: chart }, picked) {
  if (!picked.conn) return show("conn", el("p.dim", "Pick a connection to see what it sees."));
  const title = heading(`Connection ${picked.conn}`, "conn");
  if (!c) return show("conn", title, el("p.dim", "It is not connected."));
  show("conn", title, pairs(
    ["address", [c.Addr, !c.Ready && el("span.tag", "not ready"), c.RTT > 0 && el("span.tag", `RTT ${millis(c.RTT)}`)]],
    c.Scene && ["sent to", c.Scene],
    ["sees", `${count(chart.Seen)} objects`],
    ["through", c.ViewpointCount ? [c.Viewpoints.map((v, i) => [i > 0 && ", ", objectLink(v)]), more(c.ViewpointCount, c.Viewpoints.length)] : "no viewpoint"],
  ));
}

export function showObject({ Object: o }, picked) {
  if (!picked.object) return show("object", el("p.dim", "Pick an object on the map to see its fields and observers. With both picked, this says why the one does or does not see the other."));
  if (!o) return show("object", heading(`Object #${picked.object}`, "object"), el("p.dim", "It is not spawned."));
  const flags = [o.Visibility, o.Lookout && "look-out", o.OutlivesOwner && "outlives its owner", o.FollowsOwner && "follows its owner"].filter(Boolean);
  show("object",
    heading(el("span.open", `${o.Type} #${o.ID}`), "object"),
    pairs(
      ["position", `${Object.values(o.Position).map(decimal).join(", ")} in ${sceneName(o.Scene)}`],
      ["yaw", `${decimal(((o.Yaw * 180) / Math.PI) % 360)}°`],
      o.Team && ["team", o.Team],
      o.Owner && ["owner", button("link", "conn", o.Owner, `connection ${o.Owner}`)],
      o.ViewRange && ["view range", decimal(o.ViewRange)],
      o.VisibleRange && ["visible range", decimal(o.VisibleRange)],
      flags.length && ["flags", flags.join(", ")],
    ),
    o.Fields.length > 0 && [el("h3", "Fields"), pairs(...o.Fields.map(fieldPair))],
    el("h3", `Observers: ${count(o.Observers.Total)}`),
    el("div.chips", o.Observers.Rows.map((c) => button("chip", "conn", c.ID, c.ID)), more(o.Observers.Total, o.Observers.Rows.length)));
}

function fieldPair(f) {
  const name = el("span", f.Name, f.Audience !== "" && el("span.tag", f.Audience), f.OwnerWrites && el("span.tag", "client"));
  name.title = f.Kind;
  if (!f.Items) return [name, el("div.value", f.Value)];
  if (!f.Len) return [name, el("span.dim", "empty")];
  return [name, el("div.value.items", f.Items.map((item) => el("div", item)), more(f.Len, f.Items.length))];
}

// The visibility table, in its order, by the server's names for its lines.
const rules = [
  ["not ready", "The connection is not ready"],
  ["no viewpoint", "It has no viewpoint"],
  ["owner", "It owns the object"],
  ["ForceHidden", "The object is ForceHidden"],
  ["ForceShown", "The object is ForceShown"],
  ["pinned", "It is pinned with AddObserver"],
  ["PinnedOnly", "The object is PinnedOnly"],
  ["TeamOnly", "The object is TeamOnly, and the player is not on its team"],
  ["no manager", "There is no interest manager"],
  ["manager", "The manager is asked"],
];

const isDefinite = (answer) => answer === "yes" || answer === "no";
const says = (answer) => el(`b.${isDefinite(answer) ? answer : answer === "not asked" ? "dim" : "open"}`, answer);
const opinion = (o) => el("div.opinion", row(o.Name, says(o.Says)), o.Note && el("small", o.Note), o.Parts?.map(opinion));

export function showWhy({ Why: why, Conn: c, Object: o }) {
  if (!why) return show("why");
  const decides = rules.findIndex(([name]) => name === why.Rule), held = why.Held ? "yes" : "no";
  show("why",
    el(`p.verdict.${held}`, `Connection ${c.ID} ${why.Held ? "sees" : "does not see"} ${o.Type} #${o.ID}`),
    isDefinite(why.Says) && why.Says !== held && el("p.open", "That was at the last tick. The rules now say otherwise:"),
    rules.map(([, text], i) => el(`div.rule.${i === decides ? "decides" : i > decides ? "unreached" : "passed"}`,
      row(text, i === decides ? says(why.Says) : i < decides && el("small", "does not apply")))),
    why.Viewpoints?.map((v) => el("div.viewpoint", row(["From ", objectLink(v)], el("small", `${decimal(v.Distance)} away`)), opinion(v.Opinion))));
}
