import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@kagami/client": fileURLToPath(new URL("src/index.ts", import.meta.url)) } },
  test: { include: ["test/*.test.ts"], pool: "threads", isolate: false, testTimeout: 60_000 },
});
