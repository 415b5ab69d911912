// The colours that are drawn on a canvas. The style sheets have the same ones.

export const ground = "#0d1219";
export const bright = "#dde5f0";
export const dim = "#8e9db2";
export const accent = "#5ad1c4";
export const pick = "#ffc857";
export const yes = "#6fdc8c";
export const no = "#ff8389";

const palette = [
  "#6cb6ff",
  "#f78fb3",
  "#8ddb8c",
  "#c5a3ff",
  "#ffa066",
  "#5ad1c4",
  "#e5d66b",
  "#ff7b72",
  "#a5b4c8",
  "#d2a679",
];

/**
 * Gives each of a snapshot's object types a colour, which lasts as long as the schema.
 * @param {Snapshot} shot
 */
export const typeColours = (shot) =>
  new Map(Object.keys(shot.Traffic.Types).map((name, i) => [name, palette[i % palette.length] ?? dim]));

/**
 * Mixes a colour into the ground. The result is opaque, so a heap of dimmed dots is no brighter than one.
 * @param {string} colour as #rrggbb
 */
export function dimmed(colour) {
  /** @type {(of: string, at: number) => number} */
  const channel = (of, at) => Number.parseInt(of.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map((at) => Math.round(0.27 * channel(colour, at) + 0.73 * channel(ground, at))).join()})`;
}
