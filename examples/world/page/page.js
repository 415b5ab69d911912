// Asks for the world's state several times a second, and shows it.

import { colourOf, draw, flashMs } from "./map.js";

const pollMs = 120;
const listedCrossings = 8;
const $ = (id) => document.getElementById(id);

let state = null;
let before = new Map(); // the objects of the state before, by netId
let received = 0;
let interval = pollMs;
let flashes = [];
const lastZone = new Map(); // by netId. An object is in no zone for a moment while it crosses

// Crates are drawn as the size of their carriers.
function take(next) {
  const byId = new Map();
  next.zones ??= [];
  for (const zone of next.zones) {
    const crates = zone.objects.filter((o) => o.kind === "crate");
    zone.objects = zone.objects.filter((o) => o.kind !== "crate");
    zone.ghosts = zone.ghosts.filter((o) => o.kind !== "crate");
    for (const object of zone.objects) byId.set(object.id, Object.assign(object, { zone: zone.name, crates: 0 }));
    for (const crate of crates) if (byId.has(crate.parent)) byId.get(crate.parent).crates++;
  }
  const now = performance.now();
  before = state?.byId ?? byId;
  [state, interval, received] = [{ ...next, byId }, Math.min(now - received, 1000), now];
  flashes = flashes.filter(({ at }) => now - at < flashMs);
  for (const object of byId.values()) {
    const from = lastZone.get(object.id);
    lastZone.set(object.id, object.zone);
    if (from !== undefined && from !== object.zone) noteCrossing(object, from);
  }
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function zoneLabel(name) {
  const label = element("span", name);
  label.style.color = colourOf(state, name);
  return label;
}

function noteCrossing(object, from) {
  flashes.push({ id: object.id, at: received });
  $("crossings").prepend(element("li", `${object.name ?? "a caravan"}: `, zoneLabel(from), " → ", zoneLabel(object.zone)));
  $("crossings").children[listedCrossings]?.remove();
}

function notify(text, trouble) {
  if ($("notice").textContent !== text) $("notice").textContent = text;
  $("notice").classList.toggle("trouble", trouble);
}

function showFigures() {
  const gold = [...state.byId.values()].reduce((sum, o) => sum + (o.gold ?? 0), 0);
  $("handovers").textContent = state.handovers.toLocaleString();
  $("trades").textContent = state.trades.toLocaleString();
  $("gold").textContent = gold.toLocaleString();
  $("pause").textContent = state.pauseP99 ? `${state.pauseP99} ms` : "–";
  const cells = (p) => [String(p.id), p.zones ? zoneLabel(p.zones[0]) : "spare", String(p.players), String(p.ghosts)];
  $("processes").replaceChildren(...(state.processes ?? []).map((p) => element("tr", ...cells(p).map((cell) => element("td", cell)))));

  const down = state.areas.filter((name) => !state.zones.some((zone) => zone.name === name));
  if (down.length > 0) notify(`Waiting for a process to take ${down.join(" and ")}.`, true);
  else if (state.waiting > 0) notify(`Bots that are logging in: ${state.waiting}.`, true);
  else notify("Every zone is running. Gold that is crossing a border is in no zone for a moment.", false);
}

async function poll() {
  let pause = pollMs;
  try {
    if (!document.hidden) {
      take(await (await fetch("state")).json());
      showFigures();
    }
  } catch {
    notify("The program does not answer. It may have ended.", true);
    pause = 2000;
  }
  setTimeout(poll, pause);
}

function frame(now) {
  if (state) {
    const share = Math.min(1, Math.max(0, (now - received) / interval));
    const positionOf = (object) => {
      const from = state.byId.has(object.id) ? (before.get(object.id) ?? object) : object;
      return { x: from.x + (object.x - from.x) * share, z: from.z + (object.z - from.z) * share };
    };
    draw($("map"), state, positionOf, flashes, now);
  }
  requestAnimationFrame(frame);
}

poll();
requestAnimationFrame(frame);
