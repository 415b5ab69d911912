// Connects the page's controls to its session.

import { byId } from "./dom.js";
import { picks } from "./picks.js";
import { Session } from "./session.js";
import { onID } from "./tools.js";
import { expanded } from "./widgets.js";

const session = new Session();

/** @type {(shot: Snapshot) => void} */
const fit = (shot) => session.fit(shot);
/** @type {(shot: Snapshot) => void} */
const goToObject = (shot) => session.goTo(shot.Object, shot);
/** @type {(shot: Snapshot) => void} */
const goToViewpoint = (shot) => session.goTo(shot.Object ? undefined : shot.Conn?.Viewpoints?.[0], shot);

/** @type {Record<import("./dom.js").Action, (argument: string) => void>} */
const actions = {
  conn: (id) => session.choose({ conn: Number(id) }, goToViewpoint),
  object: (id) => session.choose({ object: Number(id) }, goToObject),
  from: (id) => session.choose({ from: Number(id) }),
  order: (order) => session.choose({ order, from: 0 }),
  fit: () => session.choose({}, fit),
  pause: () => session.setPaused(!session.status.paused),
  expand(key) {
    if (!expanded.delete(key)) expanded.add(key);
    session.showPanels();
  },
  // A ghost has the netId and the place of its object, so those picks carry over.
  zone(name) {
    const server = `zone/${name}`,
      { object, scene, x, y, scale } = picks,
      { Names = [], Total } = session.servers;
    if (Names.includes(server) || Names.length < Total)
      session.changeServer({ server, object, scene, x, y, scale }, goToObject);
    else session.status.tell(`This inspector does not have the zone ${name}. Open that of the node which runs it.`);
  },
};

/** @param {Event} e */
function commandOf({ target }) {
  const node = target instanceof Element ? target.closest("[data-action]") : null;
  return node instanceof HTMLElement ? { ...node.dataset } : undefined;
}

// A refresh may give a button another meaning while it is down, so a click goes by what was pressed.
/** @type {ReturnType<typeof commandOf>} */
let pressed;
document.addEventListener("pointerdown", (e) => {
  pressed = commandOf(e);
});
document.addEventListener("click", (e) => {
  const { action, argument = "" } = (e.detail > 0 ? pressed : commandOf(e)) ?? {};
  Object.entries(actions).find(([name]) => name === action)?.[1](argument);
});
document.addEventListener("keydown", (e) => {
  const typing = e.target instanceof HTMLInputElement || e.target instanceof HTMLSelectElement;
  if (e.key.toLowerCase() === "p" && !typing && !e.repeat && !e.ctrlKey && !e.metaKey && !e.altKey) actions.pause("");
});

const server = byId("server", HTMLSelectElement),
  scene = byId("scene", HTMLSelectElement);
server.onchange = () => session.changeServer({ server: server.value });
scene.onchange = () => session.choose({ scene: scene.value }, fit);
byId("find", HTMLInputElement).oninput = () => session.listServers();
onID("netid", (id) => actions.object(String(id)));
onID("from", (id) => actions.from(String(id)));

await session.run();
