// What several panels are made of. Each entry is one line high, until the user expands it.

import { button, el } from "./dom.js";
import { count, objectName } from "./format.js";

/** @import { Action, Children } from "./dom.js" */

/** The keys of the entries that the user has expanded. @type {Set<string>} */
export const expanded = new Set();

/** @param {string} key */
export const arrow = (key) => (expanded.has(key) ? "▾ " : "▸ ");

/** @param {Place} place */
export const objectLink = (place) => button("link", "object", place.ID, objectName(place));

/** @type {(title: Children, action: Action) => HTMLElement} */
export const heading = (title, action) => el("h2", el("span.grow", title), button("link", action, 0, "clear"));

/** @type {(total: number, shown: number) => Children} */
export const more = (total, shown) => total > shown && el("span.dim", ` and ${count(total - shown)} more`);

/** @param {Children[]} items */
export const commas = (items) => items.map((item, i) => [i > 0 && ", ", item]);

/** @param {string} word */
export const quiet = (word) => el("span.dim", word);

/** Makes the two cells of a line in a div.pairs. @type {(name: string, value: Children) => Children} */
export function pair(name, value) {
  const line = el("div.line", value);
  line.title = line.textContent;
  return [el("span.dim.line", name), line];
}

/**
 * Is pair for a value that may be long. Its name opens a box with the whole of it.
 * @type {(key: string, name: Children, value: Children, whole?: Children) => Children}
 */
export function expandable(key, name, value, whole = value) {
  const opener = button("plain.dim.line", "expand", key, arrow(key), name);
  return expanded.has(key) ? [opener, el("span"), el("div.whole", whole)] : [opener, el("div.line", value)];
}

/** @type {(places: Place[] | undefined, total: number) => Children} */
export const objectLinks = (places, total) =>
  places ? [commas(places.map(objectLink)), more(total, places.length)] : quiet("none");
