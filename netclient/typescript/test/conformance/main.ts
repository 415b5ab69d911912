// The driver as a program: node main.mjs SCHEMA.json (replay FOLDER | live)

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { CloseError } from "@kagami/client";
import WebSocket from "ws";
import { FakeNetwork, fromHex, toHex } from "../support/links.js";
import { type Action, Driver, type DriverConfig } from "./driver.js";
import { type Json, type Model, reasons } from "./notation.js";

interface Recording {
  config: Omit<DriverConfig, "credentials"> &
    Record<"connectTimeout" | "requestTimeout" | "smoothness" | "minDelay" | "maxDelay" | "extrapolation", number> & {
      credentials: string;
    };
  steps: { at: number; do: Action[] }[];
}

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));
const ms = (microseconds: Json) => (microseconds as number) / 1000;

async function replay(model: Model, { config, steps }: Recording): Promise<string> {
  let events: Json[] = [];
  const emit = (...event: Json[]) => void events.push(event);
  const network = new FakeNetwork({
    dial: (name) => emit("dial", name),
    send: (link, payload, reliable) => emit("send", link.number, reliable ? 0 : 1, toHex(payload)),
    close: (link, { reason }) => emit("close", link.number, reasons.indexOf(reason)),
  });
  const { smoothness, minDelay, maxDelay, extrapolation } = config;
  const settings = {
    ...config,
    manualTick: true,
    credentials: fromHex(config.credentials),
    connectTimeout: ms(config.connectTimeout),
    requestTimeout: ms(config.requestTimeout),
    interpolation: { smoothness, minDelay: ms(minDelay), maxDelay: ms(maxDelay), extrapolation: ms(extrapolation) },
  };
  const driver = new Driver(model, settings, (name) => network.dialer(name), emit);
  let lines = "";
  for (const step of steps) {
    network.time = ms(step.at);
    events = [];
    for (const action of step.do) {
      const [name, number, a, b, c] = action;
      const link = network.links.at(number as number); // a client that has failed to dial plays on
      if (name === "receive") link?.deliver(fromHex(b as string), ms(c));
      else if (name === "end") link?.end(new CloseError(reasons[a as number], c as string, b as number));
      else if (name !== "silence") await driver.do(action);
      else if (link) link.silence = ms(a);
    }
    lines += `${JSON.stringify(events)}\n`;
  }
  return lines;
}

/** The client ticks itself, as it does for any game that leaves that to it. */
async function live(model: Model): Promise<void> {
  const emit = (...event: Json[]) => console.log(JSON.stringify(event));
  const driver = new Driver(model, { challenges: true, rooms: false, WebSocket }, (url) => url, emit);
  for await (const line of createInterface(process.stdin)) {
    for (const action of JSON.parse(line) as Action[]) await driver.do(action);
  }
  driver.client.close();
}

const [schemaPath, mode, folder] = process.argv.slice(2);
const model = readJson<Model>(schemaPath);
if (mode === "live") {
  await live(model);
} else {
  for (const name of readJson<string[]>(join(folder, "index.json"))) {
    writeFileSync(join(folder, `${name}.got`), await replay(model, readJson(join(folder, `${name}.json`))));
  }
}
