// The page is built from elements and text nodes alone, so nothing from the server is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

// el("div.row.picked", ...) makes an element with classes. Children that are false or null are left out.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);

// button makes a button that runs one of main.js's actions.
export function button(classes, action, argument, ...children) {
  const node = el(`button.${classes}`, ...children);
  Object.assign(node.dataset, { action, argument });
  return node;
}

export function painted(selector, colour) {
  const node = el(selector);
  node.style.background = colour;
  return node;
}

export const row = (name, value, colour) =>
  el("div.row", colour && painted("span.swatch", colour), el("span.grow", name), value);

// show gives a container new content, and keeps the nodes that are still right,
// so that focus, scrolling, selections and clicks in progress survive each refresh.
export function show(id, ...children) {
  patch(byId(id), el("div", ...children));
}

function patch(node, wanted) {
  const children = [...wanted.childNodes];
  while (node.childNodes.length > children.length) node.lastChild.remove();
  children.forEach((child, i) => {
    const old = node.childNodes[i];
    if (!old) node.append(child);
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, child);
    else old.replaceWith(child);
  });
}

// surface sizes a canvas to its box, clears it, and returns a context that draws in CSS pixels.
export function surface(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export const count = (n) => n.toLocaleString("en");
export const decimal = (x) => String(Number(x.toFixed(2)));
export const millis = (nanos) => `${(nanos / 1e6).toFixed(2)} ms`;
export const sceneName = (name) => name || "default scene";

export function rate(bytes) {
  if (bytes < 1e3) return `${Math.round(bytes)} B/s`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB/s` : `${(bytes / 1e6).toFixed(1)} MB/s`;
}

const palette = ["#6cb6ff", "#f78fb3", "#8ddb8c", "#c5a3ff", "#ffa066", "#5ad1c4", "#e5d66b", "#ff7b72", "#a5b4c8", "#d2a679"];

// typeColours gives each of a snapshot's object types a colour, which lasts as long as the schema.
export const typeColours = (shot) =>
  new Map(Object.keys(shot.Traffic.Types).map((name, i) => [name, palette[i % palette.length]]));
