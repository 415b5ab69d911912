// The limits that are too large for the conformance suite's recordings.

import { expect, it, vi } from "vitest";
import { payload } from "../src/wire/writer.js";
import { fromHex } from "./support/links.js";
import { EMPTY, Game, Hero, Hit, JOIN, Ping, WELCOME } from "./support/server.js";

it("holds only the latest 4,096 calls that overtake their object", () => {
  const game = new Game();
  const heard: number[] = [];
  game.client.onRpc(Hero, Hit, (_, { n }) => heard.push(n));
  void game.client.connect(game.network.dialer("server"));
  const calls = payload(6);
  for (let n = 0; n < 5000; n++)
    calls
      .raw(fromHex("01 01 06 81a14ecd"))
      .byte(n >> 8)
      .byte(n);
  game.receive(WELCOME, calls.finish(), JOIN);
  expect([heard.length, heard[0], heard.at(-1)]).toEqual([4096, 5000 - 4096, 4999]);
});

it("applies a timeline's oldest frames early, once it holds 64 MiB", () => {
  const game = new Game({ timeline: true, interpolation: { minDelay: 10_000 } });
  const heard = vi.fn();
  game.client.onMessage(Ping, heard);
  game.join();
  const large = payload(2)
    .byte(0)
    .byte(99)
    .bytes(new Uint8Array(1 << 20))
    .finish();
  game.receive(EMPTY, "02 00 08 03 0401c3", ...Array(63).fill(large));
  expect(heard).not.toHaveBeenCalled();
  game.receive(large);
  expect(heard).toHaveBeenCalledOnce();
});

it("refuses the parts of a frame of over 256 MiB", () => {
  const game = new Game();
  game.join();
  const part = new Uint8Array(1 + (1 << 20)).fill(4);
  game.receive(...Array(256).fill(part));
  expect(game.client.isConnected).toBe(true);
  game.receive("04 00");
  expect(game.network.links[0].reason?.reason).toBe("tooLarge");
});
