// The page is built from elements and text nodes alone, so nothing from the server is ever parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Child | Children[]} Children */
/** @typedef {"conn" | "object" | "zone" | "from" | "order" | "expand" | "fit" | "pause"} Action */

/**
 * Returns an element of the page's markup.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const node = document.getElementById(id);
  if (!(node instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return node;
}

/**
 * el("div.row.picked", ...) makes an element with classes. Children that are false, null or undefined are left out.
 * @param {string} selector
 * @param {Children[]} children
 * @returns {HTMLElement}
 */
export function el(selector, ...children) {
  const [tag = "div", ...classes] = selector.split(".").filter(Boolean);
  const node = document.createElement(tag);
  node.classList.add(...classes);
  appendAll(node, children);
  return node;
}

/** @type {(node: HTMLElement, children: Children) => void} */
function appendAll(node, children) {
  if (Array.isArray(children)) for (const child of children) appendAll(node, child);
  else if (children) node.append(children);
}

/**
 * Makes a button that runs one of main.js's actions.
 * @type {(classes: string, action: Action, argument: string | number, ...children: Children[]) => HTMLElement}
 */
export function button(classes, action, argument, ...children) {
  const node = el(`button.${classes}`, ...children);
  Object.assign(node.dataset, { action, argument });
  return node;
}

/** @type {(node: HTMLElement, title: string) => HTMLElement} */
export const titled = (node, title) => Object.assign(node, { title });

/** @type {(selector: string, colour: string) => HTMLElement} */
export function painted(selector, colour) {
  const node = el(selector);
  node.style.background = colour;
  return node;
}

/** @type {(name: Children, value?: Children, colour?: string) => HTMLElement} */
export const row = (name, value, colour) =>
  el("div.row", colour && painted("span.swatch", colour), el("span.grow", name), value);

/**
 * Gives a container new content, and keeps the nodes that it can, so that focus, scrolling,
 * selections and clicks in progress survive each refresh.
 * @type {(id: string, ...children: Children[]) => void}
 */
export function show(id, ...children) {
  patch(byId(id, HTMLElement), el("div", ...children));
}

/** @type {(node: HTMLElement, wanted: HTMLElement) => void} */
function patch(node, wanted) {
  const children = [...wanted.childNodes];
  while (node.childNodes.length > children.length) node.lastChild?.remove();
  children.forEach((child, i) => {
    const old = node.childNodes[i];
    if (!old) node.append(child);
    else if (old instanceof HTMLElement && child instanceof HTMLElement && old.tagName === child.tagName) {
      copyAttributes(old, child);
      patch(old, child);
    } else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
}

/** @type {(node: HTMLElement, wanted: HTMLElement) => void} */
function copyAttributes(node, wanted) {
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) === value) continue;
    if (name === "style")
      node.style.cssText = value; // the page's policy forbids setting the attribute
    else node.setAttribute(name, value);
  }
}

/**
 * Sizes a canvas to its box, clears it, and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function surface(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (!context) throw new Error("the browser cannot draw on a canvas");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}
