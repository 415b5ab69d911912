import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import * as built from "@kagami/client";
import { build } from "esbuild";
import { expect, it } from "vitest";
import * as source from "../src/index.js";

/** Returns the bytes of some exports of the built package with @msgpack/msgpack, minified and gzipped. */
async function sizeOf(names: string): Promise<number> {
  const stdin = { contents: `export ${names} from "./dist/index.js"`, resolveDir: `${import.meta.dirname}/..` };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

// A little above the sizes that docs/typescript.md gives, so that growth is a decision.
it.each([
  ["*", 38_200],
  ["{ Client, defineType, defineMessage }", 36_700],
])("%s takes at most %d bytes", async (names, most) => {
  const size = await sizeOf(names);
  console.log(`${names} takes ${size} bytes`);
  expect(size).toBeLessThanOrEqual(most);
});

/** Returns the names that a game finds on an export: an object's keys, or the members of a class and its bases. */
function membersOf(value: object): string[] {
  if (typeof value !== "function") return Object.keys(value);
  return value.prototype
    ? [...Object.getOwnPropertyNames(value.prototype), ...membersOf(Object.getPrototypeOf(value))]
    : [];
}

it("keeps the name of each export, and of its members", () => {
  const namesIn = (module: object) =>
    Object.fromEntries(Object.entries(module).map(([name, value]) => [name, membersOf(value)]));
  expect(namesIn(built)).toEqual(namesIn(source));
});

it("maps a stack trace to the sources", () => {
  const program = `import { Client } from "@kagami/client";
    try { new Client({ types: [] }).ready() } catch (error) { console.log(error.stack) }`;
  const flags = ["--enable-source-maps", "--input-type=module", "--eval", program];
  const stack = execFileSync(process.execPath, flags, { cwd: import.meta.dirname, encoding: "utf8" });
  expect(stack).toMatch(/at connected \(.*src.client.calls\.ts:\d+/);
});
