// The conformance suite plays the rest, but always ticks, and has no signals.

import { CloseError, type MessageType, RoomClient } from "@kagami/client";
import { afterEach, beforeEach, expect, it } from "vitest";
import { pack } from "../src/pack/encode.js";
import { Cancel, Join, Seat, Status } from "../src/rooms/messages.js";
import { payload, Writer } from "../src/wire/writer.js";
import { FakeNetwork } from "./support/links.js";

const names = [Join, Cancel, Seat, Status].map(({ name }) => name);
const welcome = payload(1)
  .uvar(1)
  .uvar(1)
  .uvar(30)
  .uvar(0)
  .f64(0.01)
  .uvar(1000)
  .uvar(0)
  .bytes("")
  .uvar(0)
  .uvar(names.length);
for (const name of names) welcome.bytes(name);

let network: FakeNetwork;
let rooms: RoomClient;
let dialed: string[];
let sent: string[];

beforeEach(() => {
  [dialed, sent] = [[], []];
  network = new FakeNetwork({
    dial: (name) => dialed.push(name),
    send: (_, bytes) => sent.push(Buffer.from(bytes).toString("latin1")),
  });
  rooms = new RoomClient({ types: [] });
});
afterEach(() => rooms.close());

/** Delivers a payload as a socket would, and never ticks. */
async function arrive(link: number, bytes: Writer): Promise<void> {
  network.links[link].deliver(bytes.finish());
  network.links[link].wake();
  await new Promise(setImmediate);
}

/** Returns a frame with a message, or with the reply to the first request. */
function frameOf<T>(type: MessageType<T>, body: Partial<T>, reply = false): Writer {
  const call = new Writer().uvar(4 * names.indexOf(type.name) + (reply ? 2 : 0));
  if (reply) call.uvar(0);
  return payload(2)
    .byte(0)
    .byte(8)
    .bytes(call.bytes(pack(type.shape, body, "body")).finish());
}

async function giveSeat(address = ""): Promise<void> {
  await arrive(0, welcome);
  await arrive(0, frameOf(Seat, { room: "r1", ticket: "pass", address }, true));
}

it("enters a room on another node without a tick", async () => {
  rooms.handleTransfer((address) => network.dialer(address));
  void rooms.connect(network.dialer("lobby"));
  const entered = rooms.join("r1");
  await giveSeat("node2");
  await arrive(1, welcome);
  await arrive(1, frameOf(Status, { id: "r1", seats: 4 }));
  expect(await entered).toMatchObject({ id: "r1", seats: 4, started: false, data: {} });
  expect(dialed).toEqual(["lobby", "node2"]);
  expect(sent).toContainEqual(expect.stringMatching(/room\/r1.*pass/s));
});

it("gives back a seat that would drop TLS", async () => {
  rooms.handleTransfer((address) => network.dialer(address));
  void rooms.connect(network.dialer("tls"));
  const refused = expect(rooms.join("r1")).rejects.toThrow("not encrypted");
  await giveSeat("plain");
  await refused;
  expect([dialed, sent.at(-1)]).toEqual([["tls"], expect.stringMatching(/ticket.pass$/)]);
});

it.each(["before", "after"])("gives back the seat of a join that is aborted %s it comes", async (when) => {
  const abort = new AbortController();
  void rooms.connect(network.dialer("lobby"));
  const aborted = expect(rooms.join("r1", abort)).rejects.toBe("enough");
  if (when === "before") abort.abort("enough");
  await giveSeat();
  abort.abort("enough");
  await aborted;
  expect(network.links.slice(1).map((link) => link.reason?.reason)).toEqual(when === "before" ? [] : ["closed"]);
  expect(sent).toContainEqual(expect.stringMatching(/ticket.pass$/));
});

it("fails the requests that wait for a login with that login", async () => {
  const outcomes = Promise.allSettled([rooms.connect(network.dialer("lobby")), rooms.joinOrCreate(), rooms.list()]);
  const reason = new CloseError("refused", "who?", 7);
  network.links[0].end(reason);
  expect(await outcomes).toEqual(Array(3).fill({ status: "rejected", reason }));
});
