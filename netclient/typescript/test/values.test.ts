import type { Shape } from "@kagami/client";
import { describe, expect, it } from "vitest";
import * as sample from "../../codegen/testdata/sample.js";
import { unpack } from "../src/pack/decode.js";
import { pack } from "../src/pack/encode.js";
import { codecOf, readValue } from "../src/state/codec.js";
import { Reader } from "../src/wire/reader.js";
import { payload, Writer } from "../src/wire/writer.js";
import { fromHex, toHex } from "./support/links.js";
import { seeded } from "./support/random.js";
import { Game } from "./support/server.js";

const roundTrip = (shape: Shape, value: unknown) => unpack(shape, pack(shape, value, "value"));

describe("MessagePack", () => {
  it("carries every generated shape", () => {
    const everything: sample.Everything = {
      blob: fromHex("00ff"),
      hash: fromHex("01020304"),
      corners: [
        { x: 1, y: -0, z: Number.NaN },
        { x: 0, y: 0, z: 0 },
      ],
      turn: { x: 0, y: 0, z: 0, w: 1 },
      ranks: ["A"],
      address: fromHex("7f000001"),
      when: new Date(-1),
      wait: -(2n ** 63n),
      extra: { list: [1, 2 ** 40, 0.5, 2n ** 63n, null, "x"], map: new Map([[1, true]]) },
      owner: 2 ** 53 - 1,
      scores: JSON.parse('{"__proto__": 1.5, "constructor": 2}'),
      grid: new Map([[{ x: 1, y: -1 }, [true]]]),
      twice: null,
      pair: { first: { x: 0, y: 0 }, second: ["\ufeff鏡😀"] },
      inline: { on: true },
    };
    expect(roundTrip(sample.Everything.shape, everything)).toEqual(everything);
  });

  it("writes what is missing as zero, and leaves out what is empty if Go does", () => {
    expect(toHex(pack(sample.Item.shape, { x: 1 }, "item"))).toBe("84a15801a15900a46e616d65a0a44e657874c0");
  });

  // A Go type that marshals itself takes nil as its zero value, but may refuse an empty binary.
  it.each<[Shape, unknown, string]>([
    ["text", "", "c0"],
    ["text", undefined, "c0"],
    ["bytes", new Uint8Array(), "c0"],
    [{ optional: "text" }, "", "c400"],
    ["any", new Uint8Array(), "c400"],
  ])("writes an empty %j as nil, unless that would unset it", (shape, value, bytes) => {
    expect(toHex(pack(shape, value, "value"))).toBe(bytes);
  });

  it("mends half of a surrogate pair", () => {
    expect(toHex(pack("string", "😀".slice(0, 1), "text"))).toBe("a3efbfbd");
  });

  const cyclic = { next: {} };
  cyclic.next = cyclic;
  it.each<[Shape, unknown, string]>([
    ["uint8", 256, "value is 256, and must be a whole uint8"],
    ["int64", 2 ** 53, "must be a whole int64"],
    ["uint64", 2n ** 64n, "must be a whole uint64"],
    ["float32", 1e39, "must be a float32"],
    ["time", new Date(Number.NaN), "of the type time"],
    [{ fixedBytes: 2 }, fromHex("01"), "must be 2 bytes"],
    [{ array: "bool", length: 1 }, [true, true], "an array of 1"],
    [{ record: "bool" }, new Map(), "a plain object"],
    [
      { key: "int64", value: "bool" },
      new Map<unknown, boolean>([
        [1, true],
        [1n, true],
      ]),
      "two equal keys",
    ],
    [sample.Item.shape, { inside: [{ name: 5 }] }, "value.inside[0].name is 5"],
    [sample.Item.shape, cyclic, "is cyclic"],
    ["any", () => {}, "a plain object"],
  ])("refuses a bad %j", (shape, value, message) => expect(() => pack(shape, value, "value")).toThrow(message));

  it.each<[Shape, string, unknown]>([
    ["ref", "cfffffffffffffffff", 2n ** 64n - 1n],
    [{ record: "bool" }, "82 a1fe c2 a1ff c3", { "\ufffd": true }],
    ["any", "82 01 c2 ca3f800000 c3", new Map([[1, true]])],
  ])("takes the odd %j that Go would pass on from another client", (shape, bytes, value) => {
    expect(unpack(shape, fromHex(bytes))).toEqual(value);
  });

  it("refuses nils that stand for too much memory", () => {
    const nils = fromHex(`dc2710${"c0".repeat(10_000)}`);
    expect(() => unpack({ array: { fixedBytes: 1 << 20 } }, nils)).toThrow("too much memory");
    expect(unpack({ array: { fixedBytes: 16 } }, nils)).toHaveLength(10_000);
  });
});

it("reads back varints up to the ends of their ranges", () => {
  for (const n of [0, -1, 127, 128, 2 ** 53 - 1, -(2 ** 53 - 1)])
    expect(new Reader(new Writer().svar(n).finish()).svar()).toBe(n);
  for (const n of [2n ** 63n - 1n, -(2n ** 63n), 2n ** 52n + 1n]) {
    expect(new Reader(new Writer().svar(n).finish()).bigSvar()).toBe(n);
  }
});

it("keeps a field's reference exact through one that no object has", () => {
  const step = (base: unknown, by: bigint) =>
    readValue(new Reader(new Writer().svar(by).finish()), codecOf("ref"), base);
  expect(step(step(5, -6n), 8n)).toBe(7);
});

it("makes classes of generated types with awkward names", () => {
  expect(Object.keys(sample.Pet.prototype)).toEqual([
    "position_",
    "position2",
    "class",
    "proto",
    "field2Fast",
    "größe",
    "constructor_",
    "pet",
  ]);
});

describe("a list", () => {
  /** A frame with a private record of the hero's bag. */
  const frameOf = (edits: Writer) =>
    payload(2).byte(0).byte(5).bytes(payload(0).byte(0x10).bytes(edits.finish()).finish()).finish();

  it("follows a great many edits anywhere, and stays the same array", () => {
    const game = new Game();
    const { bag } = game.join();
    const [want, random] = [["axe"], seeded(1)];
    for (const growth of [8, 5, 1, 7]) {
      const edits = new Writer();
      for (let i = 0; i < 15_000; i++) {
        const op = !want.length || random(10) < growth ? 1 : random(4) ? 3 : 2;
        const index = random(want.length + (op === 1 ? 1 : 0));
        edits.byte(op).uvar(index);
        if (op !== 3) edits.bytes(String(i));
        want.splice(index, op === 1 ? 0 : 1, ...(op === 3 ? [] : [String(i)]));
        if (growth !== 7 || i !== 5000) continue;
        edits.byte(0);
        want.length = 0;
      }
      game.receive(frameOf(edits));
      expect(bag).toEqual(want);
    }
  });

  it("is refused past its limit", () => {
    const game = new Game();
    const { bag } = game.join();
    const edits = new Writer();
    for (let i = bag.length; i < 1 << 22; i++) edits.byte(1).uvar(i).byte(0);
    game.receive(frameOf(edits));
    expect(bag.length).toBe(1 << 22);
    game.receive(frameOf(new Writer().raw(fromHex("01 00 00"))));
    expect(game.network.links[0].reason?.reason).toBe("tooLarge");
  });
});
