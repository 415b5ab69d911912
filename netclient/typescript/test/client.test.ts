import { inspect } from "node:util";
import { Client, CloseError, defineMessage, defineType, Identity } from "@kagami/client";
import { describe, expect, it, vi } from "vitest";
import { Game, Hero, Hit, HURT, Ping, schema, WELCOME } from "./support/server.js";

describe("listeners", () => {
  it("are removed by what they return, and by a signal", () => {
    const game = new Game();
    const hero = game.join();
    const heard: string[] = [];
    const abort = new AbortController();
    const remove = hero.onChange("hp", (hp, old) => heard.push(`${old} to ${hp}`));
    game.client.onRpc(Hero, Hit, (_, { n }) => heard.push(`hit ${n}`), abort);
    game.client.onRpc(Hero, Hit, () => heard.push("never"), { signal: AbortSignal.abort() });
    game.receive(HURT);
    remove();
    abort.abort();
    game.receive(HURT);
    expect(heard).toEqual(["100 to 93", "hit 7"]);
  });

  it("do not run once an earlier one has removed them", () => {
    const game = new Game();
    const hero = game.join();
    const second = vi.fn();
    hero.onChange("hp", () => remove());
    const remove = hero.onChange("hp", second);
    game.receive(HURT);
    expect(second).not.toHaveBeenCalled();
  });

  it("hear of each object once, however late they are added", () => {
    const game = new Game();
    const [inner, late] = [vi.fn(), vi.fn()];
    game.client.onSpawn(Hero, () => game.client.onSpawn(Identity, inner));
    const hero = game.join();
    game.client.onSpawn(Hero, late);
    expect([inner.mock.calls, late.mock.calls]).toEqual([[[hero]], [[hero]]]);
  });

  it("that throw stop nothing else", () => {
    const game = new Game();
    const hero = game.join();
    const [errors, rpc] = [vi.fn(), vi.fn()];
    game.client.onError(errors);
    hero.onChange("hp", () => game.client.tick());
    game.client.onRpc(Hero, Hit, rpc);
    game.receive(HURT);
    expect(errors.mock.calls).toEqual([[new TypeError("tick was called from a listener")]]);
    expect([rpc.mock.calls.length, game.client.isConnected]).toEqual([1, true]);
  });

  it("that are async report their rejections", async () => {
    const game = new Game();
    const hero = game.join();
    const errors: unknown[] = [];
    game.client.onError((error) => errors.push(error));
    game.client.onSpawn(Hero, () => Promise.reject("spawn"));
    hero.onChange("hp", () => Promise.reject("hook"));
    game.client.onRpc(Hero, Hit, () => Promise.reject("rpc"));
    game.client.onDespawn(Hero, () => Promise.reject("despawn"));
    game.receive(HURT);
    game.client.close();
    await new Promise(setImmediate);
    expect(errors).toEqual(["spawn", "hook", "rpc", "despawn"]);
  });

  it("that throw make an uncaught error, without onError", () => {
    const later = vi.spyOn(globalThis, "queueMicrotask").mockImplementation(() => {});
    const game = new Game();
    game.client.onSpawn(Hero, () => {
      throw new Error("mine");
    });
    game.join();
    const [[rethrow]] = later.mock.calls;
    later.mockRestore();
    expect(rethrow).toThrow("mine");
  });

  it("may close the client, which ends after the frame, and connect again", () => {
    const game = new Game();
    const heard: string[] = [];
    game.join().onChange("hp", () => game.client.close());
    game.client.onRpc(Hero, Hit, () => heard.push("rpc"));
    game.client.onDespawn(Hero, (hero, why) => heard.push(`${why} ${hero.isSpawned}`));
    game.client.onDisconnect(() => game.client.connect(game.network.dialer("again")));
    game.receive(HURT, WELCOME);
    expect([heard, game.client.isConnected]).toEqual([["rpc", "disconnected false"], true]);
  });
});

describe("a signal", () => {
  it("cancels connecting, but does not end a connection", async () => {
    const game = new Game();
    const [early, late] = [new AbortController(), new AbortController()];
    const connecting = game.client.connect(game.network.dialer("a"), early);
    early.abort("enough");
    await expect(connecting).rejects.toBe("enough");
    expect(game.network.links[0].reason?.reason).toBe("closed");
    void game.client.connect(game.network.dialer("b"), late);
    game.receive(WELCOME);
    late.abort();
    expect(game.client.isConnected).toBe(true);
  });

  it("abandons one request, and sends none if it has aborted", async () => {
    const game = new Game();
    game.join();
    const abort = new AbortController();
    const [first, second] = [game.client.request(Hit, { n: 1 }, Ping, abort), game.client.request(Hit, { n: 0 }, Ping)];
    abort.abort("enough");
    await expect(first).rejects.toBe("enough");
    game.receive("02 00 08 0a 060001c3 030103086e6f");
    await expect(second).rejects.toMatchObject({ name: "RequestError", code: 4, text: "no" });
    game.sent.length = 0;
    await expect(game.client.request(Hit, { n: 1 }, Ping, abort)).rejects.toBe("enough");
    expect(game.sent).toEqual([]);
  });

  it("is let go once its work is done", async () => {
    const game = new Game();
    game.join();
    const { signal } = new AbortController();
    const removed = vi.spyOn(signal, "removeEventListener");
    const reply = game.client.request(Hit, { n: 1 }, Ping, { signal });
    game.receive("02 00 08 04 060001c3");
    expect([await reply, removed.mock.calls.length]).toEqual([true, 1]);
  });
});

describe("a mistake in the game", () => {
  const game = new Game();
  const hero = game.join();
  const other = defineType("other", { fields: {} });
  const write = (values: object) => () => Object.assign(hero, values);
  it.each<[string, () => unknown]>([
    ["hit.n is 1.5, and must be a whole int32", () => game.client.send(Hit, { n: 1.5 })],
    ["the server does not know the message yell", () => game.client.send(defineMessage("yell", "string"), "")],
    [
      "ping takes 70011 bytes, and the server accepts 65536",
      () => game.client.send(defineMessage("ping", "string"), "x".repeat(70_001)),
    ],
    ["hero.hp was written without authority", write({ hp: 1 })],
    ['hero.aim is "1", and must be a float32', write({ aim: "1" })],
    ["x is NaN", write({ position: { x: Number.NaN, y: 0, z: 0 } })],
    ["z is undefined", write({ position: { x: 1, y: 0 } })],
    ["must be a quaternion with a length", write({ rotation: { x: 0, y: 0, z: 0, w: 0 } })],
    ["a collection has onEdit", () => hero.onChange("bag", () => {})],
    ['hero.aim is not tagged sync:"interpolate"', () => game.client.interpolatedField(hero, "aim")],
    ["the object is undefined", () => game.client.interpolated(game.client.get(99) as Hero)],
    ["other is not in this client's schema", () => game.client.onSpawn(other, () => {})],
    ["since its owner moves it", () => game.client.predict(Hero, { fields: [] }, { sample: () => ({}), step() {} })],
    ["the input is undefined", () => game.client.predict(Hero, undefined as never, { sample: () => ({}), step() {} })],
    ['the type is "hit", and must be a generated object type', () => game.client.objects(Hit as never)],
    ['the type is "ping", and must be a generated object type', () => game.client.get(99, Ping as never)],
    ['the message is "hero", and must be a generated message type', () => game.client.send(Hero as never, {})],
    ["the message is undefined", () => game.client.onMessage(undefined as never, () => {})],
    ["the schema is undefined", () => new Client(undefined as never)],
    ["the client is not connected", () => new Client(schema).send(Ping, true)],
    ["requestTimeout is -1", () => new Client(schema, { requestTimeout: -1 })],
    [
      "minDelay is 200, and must be a number from 0 to 100",
      () => new Client(schema, { interpolation: { minDelay: 200, maxDelay: 100 } }),
    ],
    ["a string or a Uint8Array is wanted", () => new Client(schema, { credentials: { token: 1 } as never })],
  ])("says: %s", (message, mistake) => {
    game.sent.length = 0;
    expect(mistake).toThrow(message);
    game.client.tick();
    expect([game.sent, game.client.isConnected]).toEqual([[], true]);
  });
});

it("gives up a server that does not take what is sent", () => {
  const game = new Game({ sendQueueBytes: 1000 });
  const ended = vi.fn();
  game.client.onDisconnect(ended);
  game.join();
  game.network.links[0].queued = 1001;
  game.client.send(Ping, true);
  game.client.tick();
  expect(ended.mock.calls).toEqual([[new CloseError("tooSlow", "the server is 1001 bytes behind")]]);
});

it("shows an object's fields in Node's console", () => {
  expect(inspect(new Game().join())).toMatch(/netId: 1,.*hp: 100,.*bag: \[ 'axe' \]/s);
});

it("tells the server's transform of an object that the client moves", () => {
  const game = new Game();
  const hero = game.join();
  hero.position = { x: 5, y: 0, z: 0 };
  expect([game.client.latest(hero).position.x, game.client.interpolated(hero).position.x]).toEqual([1, 5]);
});

it("fails a connection whose challenge gets no answer", async () => {
  const game = new Game();
  game.client.handleChallenge(() => Promise.reject(new Error("no code")));
  const connecting = game.client.connect(game.network.dialer("a"));
  game.receive("07 01");
  await new Promise(setImmediate);
  game.client.tick();
  await expect(connecting).rejects.toThrow("the challenge has no answer: no code");
});
