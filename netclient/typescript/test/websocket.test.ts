import { Client } from "@kagami/client";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { CloseError } from "../src/errors.js";
import { type WebSocketOptions, webSocket } from "../src/transport/websocket.js";
import { fromHex, toHex } from "./support/links.js";
import { seeded } from "./support/random.js";
import { EMPTY, type Hero, HURT, JOIN, schema, WELCOME } from "./support/server.js";
import { FakeSocket } from "./support/socket.js";

let skew = 0;
/** Lets time pass without running a timer, as in a hidden or a frozen page. */
const passWithoutTimers = (ms: number) => {
  skew += ms;
};

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"], now: 0 });
  vi.spyOn(performance, "now").mockImplementation(() => Date.now() + skew);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

function dial(options?: WebSocketOptions) {
  const link = webSocket("7777", { WebSocket: FakeSocket, ...options }).dial(() => {});
  return { link, socket: FakeSocket.latest };
}

describe("an address", () => {
  const urlOf = (address: string) => {
    webSocket(address, { WebSocket: FakeSocket }).dial(() => {});
    return FakeSocket.latest.url;
  };

  it.each([
    ["7777", "ws://localhost:7777/"],
    [" :7777/play ", "ws://localhost:7777/play"],
    ["127.0.0.1:7777", "ws://127.0.0.1:7777/"],
    ["[::1]:7777/play?a=1", "ws://[::1]:7777/play?a=1"],
    ["HTTPS://Example.com/play#top", "wss://example.com/play"],
    ["http://example.com:8080", "ws://example.com:8080/"],
  ])("%s is %s", (address, url) => expect(urlOf(address)).toBe(url));

  it("goes by the page", () => {
    vi.stubGlobal("location", new URL("https://example.com/game/"));
    expect(["/play", "./play", "eu.example.com:7777"].map(urlOf)).toEqual([
      "wss://example.com/play",
      "wss://example.com/game/play",
      "wss://eu.example.com:7777/",
    ]);
  });

  it.each(["", "/play", "kcp://a:1", "a b:1", "a:99999", "me:secret@a b"])("%j is refused", (address) => {
    expect(() => urlOf(address)).toThrow(/^the address (?!.*secret).* is not "host:port"/);
  });

  it("needs a WebSocket", () => {
    vi.stubGlobal("WebSocket", undefined);
    expect(() => webSocket("7777")).toThrow('the package "ws"');
  });
});

describe("a link", () => {
  it("has the bytes of docs/wire-transports.md, however the stream is cut", () => {
    const stream = fromHex(`4b474d4901 086869 09796f 00 8008${"ab".repeat(256)} 230307000000627965`);
    for (let seed = 0; seed < 50; seed++) {
      const [{ link, socket }, random] = [dial(), seeded(seed)];
      socket.fire("open");
      for (let at = 0, size = 0; at < stream.length; at += size) {
        size = random(1 + seed * seed) + 1;
        socket.write(stream.subarray(at, at + size));
      }
      const received = Array.from({ length: 5 }, () => link.receive());
      expect(received.map((one) => (one && "payload" in one ? toHex(one.payload) : one))).toEqual([
        ...["6869", "796f", "", "ab".repeat(256)],
        new CloseError("kicked", "bye", 7),
      ]);
    }
    expect(vi.getTimerCount()).toBe(0);
  });

  it.each([
    ["protocol", "4854545021"],
    ["version", "4b474d4902"],
    ["tooLarge", "4b474d4901 80808080"],
    ["tooLarge", "4b474d4901 84808002"],
    ["protocol", "4b474d4901 06 00"],
    ["protocol", "4b474d4901 22 ff00000000000000"],
    ["protocol", "4b474d4901 07 03"],
    ["unknown", "4b474d4901 17 ee00000000"],
  ])("ends as %s on %s", (reason, bytes) => {
    const { link, socket } = dial();
    socket.fire("open");
    socket.write(bytes);
    expect(link.receive()).toMatchObject({ reason });
  });

  it.each<[string, string, object]>([
    ["protocol", "message", { data: "text" }],
    ["network", "error", { message: "connect ECONNREFUSED" }],
    ["full", "error", { message: "Unexpected server response: 429" }],
  ])("ends as %s after a %s", (reason, type, event) => {
    const { link, socket } = dial();
    socket.fire(type, event);
    socket.fire("close");
    expect(link.receive()).toMatchObject({ reason });
  });

  it("answers a ping at once, and measures the round trip and the backlog", () => {
    const { link, socket } = dial();
    socket.greet();
    vi.advanceTimersByTime(80);
    socket.receipt();
    socket.receipt(0);
    expect(socket.receipts.at(-1)).toBe(socket.written);
    expect(link.quality?.()).toMatchObject({ rtt: 80, backlog: 0, backlogBytes: 9, silence: 0 });
    vi.advanceTimersByTime(1000);
    expect(link.quality?.()).toMatchObject({ backlog: 1000 - 250 - 170, silence: 1000 });
    expect(socket.receipts.filter((count) => count).length).toBeGreaterThanOrEqual(5);
  });

  it.each<[string, number, (socket: FakeSocket) => void, boolean]>([
    ["timeout", 10_000, () => {}, false],
    ["timeout", 20_000, () => {}, true],
    ["tooSlow", 30_000, (socket) => socket.receipt(1), true],
  ])("ends as %s after %d ms", (reason, ms, everySecond, greets) => {
    const { link, socket } = dial();
    if (greets) socket.greet();
    everySecond(socket);
    setInterval(() => everySecond(socket), 1000);
    vi.advanceTimersByTime(ms - 100);
    expect(link.receive()).toBeUndefined();
    vi.advanceTimersByTime(200);
    expect(link.receive()).toMatchObject({ reason });
  });

  it("bounds what waits for a tick", () => {
    const { link, socket } = dial({ receiveQueueBytes: 100 });
    socket.greet();
    socket.write("00 00 00 00");
    expect(link.receive()).toMatchObject({ reason: "tooSlow" });
  });

  it("delivers its queue and its reason, and waits a while for the server to hang up", () => {
    const { link, socket } = dial();
    socket.greet();
    link.send(fromHex("6869"), true);
    link.close(new CloseError("closed", "é".repeat(255).padEnd(300, "鏡")));
    expect([socket.frames, socket.closed]).toEqual([["0:6869", `3:0100000000${"c3a9".repeat(255)}`], false]);
    vi.advanceTimersByTime(5100);
    expect([socket.closed, vi.getTimerCount()]).toEqual([true, 0]);
  });

  it("says goodbye when the page is left", () => {
    const page = new EventTarget();
    vi.stubGlobal("addEventListener", page.addEventListener.bind(page));
    const { socket } = dial();
    socket.greet();
    page.dispatchEvent(new Event("pagehide"));
    expect(socket.frames[0]).toMatch(/^3:01/);
  });

  it("does not blame the server for its own freeze, but does for the silence after it", () => {
    const { link, socket } = dial();
    socket.greet();
    passWithoutTimers(60_000);
    vi.advanceTimersByTime(100);
    expect([link.receive(), (link.quality?.().silence ?? 0) < 200]).toEqual([undefined, true]);
    passWithoutTimers(60_000);
    vi.advanceTimersByTime(100);
    expect(link.receive()).toMatchObject({ reason: "timeout" });
  });
});

describe("a client", () => {
  function join(timeline = false) {
    // Any frame that had to wait would pass this limit.
    const client = new Client(schema, { WebSocket: FakeSocket, timeline, receiveQueueBytes: 2000 });
    void client.connect("7777");
    const socket = FakeSocket.latest;
    socket.greet();
    for (const payload of [WELCOME, JOIN]) socket.frame(0, payload);
    return { client, socket, hero: client.localPlayer as Hero };
  }

  it.each([false, true])("in a hidden tab stays connected and current, with timeline %s", (timeline) => {
    const { client, socket, hero } = join(timeline);
    client.tick();
    const [seconds, rate] = [120, 30];
    let longestSilence = 0;
    for (let tick = 0, receipts = 0, heard = 0; tick < seconds * rate; tick++) {
      passWithoutTimers(1000 / rate);
      socket.frame(0, tick % 2 ? EMPTY : HURT);
      if (tick % 7 === 0) socket.receipt();
      if (socket.receipts.length > receipts) [receipts, heard] = [socket.receipts.length, tick];
      longestSilence = Math.max(longestSilence, tick - heard);
    }
    expect([client.isConnected, client.tickNumber, hero.hp]).toEqual([
      true,
      1 + seconds * rate,
      100 - 3.5 * seconds * rate,
    ]);
    expect(longestSilence / rate).toBeLessThan(0.25);
    expect(client.interpolationDelay).toBeLessThan(100);
  });

  it("leaves the ticking to a game that ticks", () => {
    const { client, socket, hero } = join();
    client.tick();
    socket.frame(0, HURT);
    vi.advanceTimersByTime(150);
    expect(hero.hp).toBe(100);
    vi.advanceTimersByTime(100);
    expect(hero.hp).toBe(93);
  });

  it("leaves no timer behind", () => {
    const { client, socket } = join();
    client.close();
    socket.fire("close");
    expect(vi.getTimerCount()).toBe(0);
  });
});
