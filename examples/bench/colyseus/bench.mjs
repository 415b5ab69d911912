// Plays the worlds of docs/performance.md on @colyseus/schema with grid interest.
//   node bench.mjs --world field [--ticks 300] [--verify]
// tick_ms is process CPU time. --verify decodes every 100th player's packets
// and checks them by brute force after each tick, so it spoils the timing.
import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";

const SPECS = {
  field: { players: 1000, others: 9000, side: 1000, moveEvery: 2, spawns: 0 },
  field10: { players: 10000, others: 90000, side: 3162, moveEvery: 2, spawns: 0 },
  town: { players: 1000, others: 0, side: 100, moveEvery: 1, spawns: 0 },
  idle: { players: 1000, others: 99000, side: 3162, moveEvery: 100, spawns: 0 },
  weave: { players: 1000, others: 9000, side: 1000, moveEvery: 2, spawns: 0, weave: true },
  churn: { players: 1000, others: 9000, side: 1000, moveEvery: 2, spawns: 100 },
};
const TICK_RATE = 30, WARMUP = 60, LIFETIME = 30, CELL = 50, STRIDE = 5 / TICK_RATE;

const { values: flags } = parseArgs({
  options: {
    world: { type: "string", default: "field" },
    ticks: { type: "string", default: "300" },
    verify: { type: "boolean", default: false },
  },
});
const spec = SPECS[flags.world], ticks = Number(flags.ticks);
assert(spec, `unknown world ${flags.world}`);
assert(Number.isInteger(ticks) && ticks > 0, `bad tick count ${flags.ticks}`);

// Replicated state. A coordinate is in hundredths, in whichever type is shortest
// on average ("number" takes 3 bytes below 65536 and 5 above). The name is the map key.
const coordinate = spec.side <= 655 ? t.uint16 : spec.side <= 1310 ? t.number : t.uint32;
const hundredths = (v) => (v * 100 + 0.5) | 0;
const Entity = schema({ x: coordinate(), z: coordinate(), heading: t.angle(), health: t.number() }, "Entity");
const State = schema({ entities: t.map(Entity).view() }, "State");

Encoder.BUFFER_SIZE = 64 << 20; // every view's patch for one tick shares this buffer
const state = new State();
const encoder = new Encoder(state);

// Interest: a grid with an empty border, touched only when a body changes cell.
const width = Math.floor(spec.side / CELL) + 3;
const cells = Array.from({ length: width * width }, (_, k) => ({
  x: k % width, z: Math.floor(k / width), entities: new Set(), views: new Set(), around: [],
}));
for (const c of cells) {
  if (Math.min(c.x, c.z) === 0 || Math.max(c.x, c.z) === width - 1) continue;
  for (const dz of [-1, 0, 1]) for (const dx of [-1, 0, 1]) c.around.push(cells[(c.z + dz) * width + c.x + dx]);
}
const nowhere = { x: -9, z: -9, entities: new Set(), views: new Set(), around: [] };
const cellAt = (b) => cells[(((b.z / CELL) | 0) + 1) * width + ((b.x / CELL) | 0) + 1];
const adjacent = (a, b) => Math.abs(a.x - b.x) <= 1 && Math.abs(a.z - b.z) <= 1;
const onlyAround = (a, b) => a.around.filter((c) => !adjacent(c, b));

function moveEntity(entity, from, to) {
  from.entities.delete(entity);
  to.entities.add(entity);
  for (const c of onlyAround(from, to)) for (const view of c.views) view.remove(entity);
  for (const c of onlyAround(to, from)) for (const view of c.views) view.add(entity);
}

function moveView(view, from, to) {
  from.views.delete(view);
  to.views.add(view);
  for (const c of onlyAround(from, to)) for (const entity of c.entities) view.remove(entity);
  for (const c of onlyAround(to, from)) for (const entity of c.entities) view.add(entity);
}

// The world, as ../floor/world.go generates it.
let seed = 1n;
function rnd() {
  let z = (seed = BigInt.asUintN(64, seed + 0x9e3779b97f4a7c15n));
  z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
  z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
  return Number((z ^ (z >> 31n)) >> 11n) / 2 ** 53;
}

function turn(b, heading) {
  b.entity.heading = b.heading = heading;
  b.dx = Math.cos(heading) * STRIDE;
  b.dz = Math.sin(heading) * STRIDE;
}

function place(b) {
  b.entity.x = hundredths(b.x);
  b.entity.z = hundredths(b.z);
  const to = cellAt(b);
  if (to === b.cell) return;
  moveEntity(b.entity, b.cell, to);
  if (b.view) moveView(b.view, b.cell, to);
  b.cell = to;
}

let next = 0;
function spawn() {
  const b = {
    i: next++, x: rnd() * spec.side, z: rnd() * spec.side, heading: 0, dx: 0, dz: 0,
    entity: new Entity({ health: 100 }), cell: nowhere, view: null,
  };
  turn(b, rnd() * 2 * Math.PI);
  state.entities.set(`e${b.i}`, b.entity);
  place(b);
  return b;
}

function destroy(b) {
  b.cell.entities.delete(b.entity);
  state.entities.delete(`e${b.i}`); // reaches the views that hold it
}

const permanent = Array.from({ length: spec.players + spec.others }, spawn);
const players = permanent.slice(0, spec.players);
const movers = permanent.filter((b) => b.i < spec.players || b.i % spec.moveEvery === 0);
const lasting = movers.length;
const clamp = (v) => Math.min(Math.max(v, 0), spec.side);

function step(tick) {
  for (const b of movers) {
    if (spec.weave) turn(b, b.heading + (rnd() - 0.5) * 0.4);
    else if ((b.i + tick) % 90 === 0) turn(b, rnd() * 2 * Math.PI);
    b.x += b.dx;
    b.z += b.dz;
    if (b.x < 0 || b.x > spec.side || b.z < 0 || b.z > spec.side) {
      b.x = clamp(b.x);
      b.z = clamp(b.z);
      turn(b, b.heading + Math.PI);
    }
    if ((b.i + tick) % 100 === 0) b.entity.health = (b.entity.health + 99) % 100;
    place(b);
  }
  if (tick >= LIFETIME) movers.splice(lasting, spec.spawns).forEach(destroy);
  for (let k = 0; k < spec.spawns; k++) movers.push(spawn());
}

// The same calls as SchemaSerializer.applyPatches in @colyseus/core 0.18.
const decoders = new Map(players.filter((p) => flags.verify && p.i % 100 === 0).map((p) => [p, new Decoder(new State())]));
let sent = 0;
function flush() {
  const it = { offset: 1 }; // byte 0 is the protocol code
  encoder.encode(it);
  const sharedOffset = it.offset;
  for (const p of players) {
    const packet = encoder.encodeView(p.view, sharedOffset, it);
    sent += packet.length;
    decoders.get(p)?.decode(packet, { offset: 1 });
  }
  encoder.discardChanges();
}

function check(player, decoder) {
  const near = (u, v) => Math.abs(Math.floor(u / CELL) - Math.floor(v / CELL)) <= 1;
  const want = permanent.concat(movers.slice(lasting)).filter((b) => near(b.x, player.x) && near(b.z, player.z));
  assert.equal(decoder.state.entities.size, want.length, `player ${player.i}: objects in view`);
  for (const b of want) {
    const got = decoder.state.entities.get(`e${b.i}`);
    assert.deepEqual([got?.x, got?.z, got?.health], [hundredths(b.x), hundredths(b.z), b.entity.health]);
    assert(Math.cos(got.heading - b.heading) > Math.cos(1e-4), `e${b.i}: heading`);
  }
}

encoder.discardChanges(); // nobody has joined yet
for (const p of players) moveView((p.view = new StateView()), nowhere, p.cell);
flush();

let cpu, wall;
for (let tick = 0; tick < WARMUP + ticks; tick++) {
  if (tick === WARMUP) [sent, cpu, wall] = [0, process.cpuUsage(), performance.now()];
  step(tick);
  flush();
  for (const [player, decoder] of decoders) check(player, decoder);
}
const { user, system } = process.cpuUsage(cpu);
wall = performance.now() - wall;

let visible = 0;
for (const p of players) for (const c of p.cell.around) for (const e of c.entities) visible += p.view.has(e);
console.log(JSON.stringify({
  bytes_per_client_per_sec: Math.floor((sent * TICK_RATE) / ticks / spec.players),
  interest: "grid",
  tick_ms: (user + system) / 1000 / ticks,
  visible_pairs: visible,
  world: flags.world,
}));
console.error(`wall ${(wall / ticks).toFixed(1)} ms per tick`);
