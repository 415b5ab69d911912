// What surrounds the map: the choice of server and scene, the boxes for ids, the legend and the caption.

import { typeColours } from "./colours.js";
import { byId, el, row, show } from "./dom.js";
import { count, decimal, sceneName } from "./format.js";
import { isID, picks } from "./picks.js";

/** @type {(id: string, options: [value: string, text: string][], picked: string, footnote: string | false) => void} */
function showOptions(id, options, picked, footnote) {
  const select = byId(id, HTMLSelectElement);
  if (CSS.supports("selector(:open)") ? select.matches(":open") : document.activeElement === select) return; // an open list must hold still
  show(
    id,
    options.map(([value, text]) => Object.assign(el("option", text), { value })),
    footnote && Object.assign(el("option", footnote), { disabled: true }),
  );
  select.value = picked;
}

/** @param {ServerList} list @param {boolean} filtered */
export function showServers({ Names = [], Matches, Total }, filtered) {
  byId("servers", HTMLElement).hidden = Total === 1 && Names[0] === "" && picks.server === "";
  const names = Names.includes(picks.server) ? Names : [picks.server, ...Names];
  const footnote =
    Matches > Names.length
      ? `${count(Matches - Names.length)} more: filter by name`
      : filtered && `${count(Matches)} of ${count(Total)} match`;
  showOptions(
    "server",
    names.map((name) => [name, name || "no name"]),
    picks.server,
    footnote,
  );
}

/** @param {Snapshot} shot @param {import("./camera.js").Camera} camera */
export function showMapTools(shot, camera) {
  const { Scenes, MoreScenes, InArea, Density, Axes, Cells } = shot.Map;
  showOptions(
    "scene",
    Object.entries(Scenes).map(([name, objects]) => [name, `${sceneName(name)} (${count(objects)})`]),
    picks.scene,
    MoreScenes && "for other scenes, find an object",
  );
  show(
    "legend",
    [...typeColours(shot)].map(([name, colour]) => row(name, null, colour)),
    ["large: owned", "○ ForceHidden", "— parent", shot.Map.Zones && "◆ ghost"].map(
      (text) => text && el("span.dim", text),
    ),
  );
  show(
    "caption",
    [
      `${count(InArea)} in view${Density ? ": click or scroll to zoom in" : ""}`,
      `${Axes[0]} ${decimal(camera.x)}, ${Axes[1]} ${decimal(camera.y)}`,
      Cells && `${Cells.Hexagonal ? "hexagons" : "cells"} of ${Cells.Side}`,
    ]
      .filter(Boolean)
      .join(" · "),
  );
}

/** Passes on an id that is typed into a box, such as 1234, #1234 or 1,234. @type {(box: string, use: (id: number) => void) => void} */
export function onID(box, use) {
  const input = byId(box, HTMLInputElement);
  input.oninput = () => input.setCustomValidity("");
  input.onkeydown = (e) => {
    if (e.key !== "Enter") return;
    const digits = input.value.replace(/^\s*#|[\s,]/g, "");
    if (/^\d*$/.test(digits) && isID(Number(digits))) return use(Number(digits));
    input.setCustomValidity("An id is a whole number below 2^53, such as 42.");
    input.reportValidity();
  };
}
