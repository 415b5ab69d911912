// Prints the nanoseconds that one frame of the workload town takes: node town.mjs TOWN.json
// As for the Go client, that is the least, of 15 passes with a new client each, of the pass's median.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "@kagami/client";
import { schema, Walker } from "./conformance/game.gen.js";
import { FakeNetwork, fromHex } from "./support/links.js";

const town: { warmUp: string[]; frames: string[]; objects: number; health: number } = JSON.parse(
  readFileSync(process.argv[2], "utf8"),
);
const payloads = [...town.warmUp, ...town.frames].map(fromHex);

function pass(): number {
  const network = new FakeNetwork();
  const client = new Client(schema, { manualTick: true });
  void client.connect(network.dialer("town"));
  const times = payloads.map((payload) => {
    network.time += 1000 / 30;
    network.links[0].deliver(payload);
    const start = performance.now();
    client.tick();
    return performance.now() - start;
  });
  const walkers = client.objects(Walker);
  assert.deepEqual(
    [walkers.length, walkers.reduce((sum, walker) => sum + walker.health, 0)],
    [town.objects, town.health],
  );
  client.close();
  return times.slice(town.warmUp.length).sort((a, b) => a - b)[town.frames.length >> 1];
}

console.log(Math.round(1e6 * Math.min(...Array.from({ length: 15 }, pass))));
