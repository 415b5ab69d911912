import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, it } from "vitest";

/** Returns the bytes of some exports with @msgpack/msgpack, minified and gzipped. */
async function sizeOf(names: string): Promise<number> {
  const stdin = { contents: `export ${names} from "./src/index.ts"`, resolveDir: `${import.meta.dirname}/..` };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

// A little above the sizes that docs/typescript.md gives, so that growth is a decision.
it.each([
  ["*", 40_500],
  ["{ Client, defineType, defineMessage }", 39_000],
])("%s takes at most %d bytes", async (names, most) => {
  const size = await sizeOf(names);
  console.log(`${names} takes ${size} bytes`);
  expect(size).toBeLessThanOrEqual(most);
});
