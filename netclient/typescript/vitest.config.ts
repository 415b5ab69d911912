import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // What a game would import is the built package, whose internal names are shortened.
  resolve: { alias: { "@kagami/client": fileURLToPath(new URL("dist/index.js", import.meta.url)) } },
  test: { include: ["test/*.test.ts"], pool: "threads", isolate: false, testTimeout: 60_000 },
});
