// Figures as text. Times come from the server in nanoseconds.

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/** @type {(n: number, noun: string) => string} */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} x */
export const decimal = (x) => String(Number(x.toFixed(2)));

/** @param {Vec3} v */
export const vector = (v) => [v.X, v.Y, v.Z].map(decimal).join(", ");

/** @param {number} fraction */
export const percent = (fraction) => `${Number((100 * fraction).toFixed(1))}%`;

/** @param {number} nanos */
export function time(nanos) {
  const millis = nanos / 1e6;
  if (millis >= 999.5) return `${(millis / 1e3).toFixed(1)} s`;
  return `${millis < 1 ? decimal(millis) : Number(millis.toFixed(millis < 10 ? 1 : 0))} ms`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 999.5) return `${Math.round(bytes)} B`;
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(2)} MB`;
}

/** @param {number | undefined} bytes a second, if that is known yet */
export const rate = (bytes) => (bytes === undefined ? "–" : `${size(bytes)}/s`);

/** @param {string} name */
export const sceneName = (name) => name || "default scene";

/** @param {{Type: string, ID: number}} object */
export const objectName = (object) => `${object.Type} #${object.ID}`;

/** @param {number} ticks */
export const period = (ticks) => (ticks === 1 ? "every tick" : `every ${ticks} ticks`);
