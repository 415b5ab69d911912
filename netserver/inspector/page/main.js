// Polls the server while the page is visible, and keeps what the user has picked.

import { byId, count, decimal, el, row, sceneName, show, typeColours } from "./dom.js";
import { showFigures } from "./figures.js";
import { WorldMap } from "./map.js";
import { showConn, showConns, showObject, showWhy } from "./panels.js";

const pollMillis = 200, retryMillis = 1000, maxLegend = 12;

const picked = { scene: "", conn: 0, object: 0, from: 0 };
let arrival = openBusiestScene; // what to do with the next snapshot, once
let hurry = () => {};

const map = new WorldMap(byId("map"), { onMove: () => hurry(), onPick: (object) => choose({ object }) });

function choose(choice, then = null) {
  Object.assign(picked, choice);
  arrival = then;
  hurry();
}

function openBusiestScene(shot) {
  const [scene, objects] = Object.entries(shot.Map.Scenes).sort((a, b) => b[1] - a[1])[0];
  choose({ scene }, objects ? fit : openBusiestScene);
}

function fit(shot) {
  if (shot.Map.Extent) map.fit(shot.Map.Extent);
}

function goTo(place) {
  if (!place) return;
  picked.scene = place.Scene;
  map.reveal(place);
}

const actions = {
  conn: (conn) => choose({ conn }, (shot) => shot.Object || goTo(shot.Conn?.Viewpoints[0])),
  object: (object) => choose({ object }, (shot) => goTo(shot.Object)),
  from: (from) => {
    byId("from").value = from || "";
    choose({ from });
  },
};

document.addEventListener("click", (e) => {
  const data = e.target.closest("[data-action]")?.dataset;
  if (data) actions[data.action](Number(data.argument));
});
byId("scene").onchange = (e) => choose({ scene: e.target.value }, fit);
byId("fit").onclick = () => choose({}, fit);
onID("netid", actions.object);
onID("from", actions.from);

// onID passes on an id that is typed into a box, such as 1234, #1234 or 1,234.
function onID(box, use) {
  const input = byId(box);
  input.oninput = () => input.setCustomValidity("");
  input.onkeydown = (e) => {
    if (e.key !== "Enter") return;
    const digits = input.value.replace(/^\s*#|[\s,]/g, "");
    if (/^\d{0,15}$/.test(digits)) return use(Number(digits));
    input.setCustomValidity("An id is a whole number, such as 42.");
    input.reportValidity();
  };
}

function showMapTools(shot) {
  const chart = shot.Map, select = byId("scene");
  if (document.activeElement !== select) { // an open list must hold still
    show("scene", Object.entries(chart.Scenes).map(([name, objects]) =>
      Object.assign(el("option", `${sceneName(name)} (${count(objects)})`), { value: name })),
    chart.MoreScenes && Object.assign(el("option", "for other scenes, find an object"), { disabled: true }));
    select.value = picked.scene;
  }
  show("legend", chart.Dots && [...typeColours(shot)].slice(0, maxLegend).map(([name, colour]) => row(name, null, colour)));
  show("caption", [
    `${count(chart.InArea)} in view${chart.Density ? ": click or scroll to zoom in" : ""}`,
    `${chart.Axes[0]} ${decimal(map.x)}, ${chart.Axes[1]} ${decimal(map.y)}`,
    chart.CellSide && `cells of ${chart.CellSide}`,
  ].filter(Boolean).join("  ·  "));
}

async function refresh() {
  const asked = JSON.stringify(picked);
  const response = await fetch(`snapshot?${new URLSearchParams({ ...picked, ...map.area })}`);
  if (!response.ok) throw new Error(await response.text());
  const shot = await response.json();
  showFigures(shot);
  if (asked !== JSON.stringify(picked)) return;
  map.update(shot, picked.scene);
  showMapTools(shot);
  for (const panel of [showConns, showConn, showWhy, showObject]) panel(shot, picked);
  const then = arrival;
  arrival = null;
  then?.(shot);
}

function showStatus(text, live) {
  show("status", text);
  byId("status").classList.toggle("live", live);
}

const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

for (;;) {
  if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  const wanted = new Promise((resolve) => (hurry = resolve));
  try {
    await refresh();
    showStatus("live", true);
    await Promise.all([sleep(pollMillis / 3), Promise.race([wanted, sleep(pollMillis)])]);
  } catch (error) {
    showStatus(error.message, false);
    await sleep(retryMillis);
  }
}
