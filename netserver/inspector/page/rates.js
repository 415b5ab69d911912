// Turns the server's running totals into rates. They go by its real clock, so they hold for a server that lags.

const windowNanos = 2e9;

/**
 * @typedef {object} Rates Each figure is for one second.
 * @property {number} seconds how long they were measured for
 * @property {number} ticks
 * @property {number} sent
 * @property {number} received
 * @property {Flow[]} flows which add up to sent
 * @property {Map<number, number>} sentTo by connection
 * @property {Phases} phases the mean of one tick
 */

/** @typedef {{name: string, kind: "type" | "field" | "message" | "rest", bytes: number, parts: Flow[]}} Flow */

/** @type {(keyof Phases)[]} */
export const phaseNames = ["Receive", "Game", "Interest", "Encode", "Assemble"];

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {Phases} phases */
export const total = (phases) => sum(phaseNames.map((name) => phases[name]));

/** Returns the mean tick between two snapshots. @type {(then: Stats, now: Stats) => Phases} */
export function meanPhases(then, now) {
  const ticks = now.Ticks - then.Ticks,
    mean = { ...now.LastTick };
  if (ticks > 0) for (const name of phaseNames) mean[name] = (now.AllTicks[name] - then.AllTicks[name]) / ticks;
  return mean;
}

/** @type {(name: string, kind: Flow["kind"], bytes: number, parts?: Flow[]) => Flow} */
const flow = (name, kind, bytes, parts = []) => ({ name, kind, bytes, parts });

/** @type {(then: Traffic, now: Traffic, seconds: number, sent: number) => Flow[]} */
function flowsBetween(then, now, seconds, sent) {
  /** @type {(kind: Flow["kind"], before: Record<string, number>, after: Record<string, number>) => Flow[]} */
  const each = (kind, before, after) => {
    const earlier = new Map(Object.entries(before));
    return Object.entries(after).map(([name, bytes]) => flow(name, kind, (bytes - (earlier.get(name) ?? 0)) / seconds));
  };
  /** @param {TypeTraffic} t */
  const common = (t) => ({
    transforms: t.Transforms,
    spawns: t.Spawns,
    despawns: t.Despawns,
    "record headers": t.Headers,
  });
  const types = Object.entries(now.Types).map(([name, after]) => {
    const before = then.Types[name] ?? after;
    const parts = [...each("field", before.Fields, after.Fields), ...each("rest", common(before), common(after))];
    return flow(name, "type", sum(parts.map((part) => part.bytes)), parts);
  });
  const flows = [
    ...types,
    ...each("message", then.Messages, now.Messages),
    flow("prediction", "rest", (now.Prediction - then.Prediction) / seconds),
  ];
  return [...flows, flow("frame headers, other", "rest", Math.max(0, sent - sum(flows.map((f) => f.bytes))))];
}

/** @type {(shot: Snapshot) => ConnRow[]} */
const connsOf = (shot) => [...(shot.Conns.Rows ?? []), ...(shot.Conn ? [shot.Conn] : [])];

export class RateWindow {
  /** @type {Snapshot[]} */
  #shots = [];

  clear() {
    this.#shots = [];
  }

  /**
   * Returns the rates up to a new snapshot, unless it is the first.
   * @param {Snapshot} now
   * @returns {Rates | undefined}
   */
  add(now) {
    // The meter stops while nobody looks, and totals from before that would not add up.
    const shots = this.#shots.filter(
      (s) => s.Run === now.Run && now.Stats.Ticks - s.Stats.Ticks === now.Traffic.Ticks - s.Traffic.Ticks,
    );
    while (shots[1] && now.Uptime - shots[1].Uptime >= windowNanos) shots.shift();
    this.#shots = [...shots, now];
    const then = shots[0];
    if (!then || then.Stats.Ticks >= now.Stats.Ticks) return undefined;
    const seconds = (now.Uptime - then.Uptime) / 1e9,
      sent = (now.Stats.BytesSent - then.Stats.BytesSent) / seconds;
    return {
      seconds,
      sent,
      ticks: (now.Stats.Ticks - then.Stats.Ticks) / seconds,
      received: (now.Stats.BytesReceived - then.Stats.BytesReceived) / seconds,
      flows: flowsBetween(then.Traffic, now.Traffic, seconds, sent),
      sentTo: sentTo(shots, now),
      phases: meanPhases(then.Stats, now.Stats),
    };
  }
}

/** Goes by the earliest snapshot that lists each connection. @type {(shots: Snapshot[], now: Snapshot) => Map<number, number>} */
function sentTo(shots, now) {
  const totals = new Map(connsOf(now).map((c) => [c.ID, c.Sent]));
  /** @type {Map<number, number>} */
  const rates = new Map();
  for (const shot of shots.filter((s) => s.Stats.Ticks < now.Stats.Ticks).reverse()) {
    for (const c of connsOf(shot)) {
      const latest = totals.get(c.ID);
      if (latest !== undefined) rates.set(c.ID, ((latest - c.Sent) * 1e9) / (now.Uptime - shot.Uptime));
    }
  }
  return rates;
}
