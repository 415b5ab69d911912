// The figures: the header, tick time by phase and bytes by type. The server sends running totals.

import { byId, count, el, millis, painted, rate, row, show, surface, typeColours } from "./dom.js";

const phases = Object.entries({ Receive: "#6cb6ff", Game: "#8ddb8c", Interest: "#ffc857", Encode: "#f78fb3", Assemble: "#c5a3ff" });
const columns = 64; // of the tick chart, one for each snapshot
const span = 10; // the snapshots that a figure is averaged over
const maxTypes = 12;

let recent = [], history = [];

export function showFigures({ Stats, Traffic, TickLength }) {
  const now = { Stats, Traffic, TickLength };
  if (Stats.Ticks < recent.at(-1)?.Stats.Ticks) [recent, history] = [[], []]; // the server was restarted
  history = [...history, meanPhases(recent.at(-1) ?? now, now)].slice(-columns);
  recent = [...recent, now].slice(-span);
  const then = recent[0];
  const perSecond = (total) => ((Stats[total] - then.Stats[total]) / (Stats.Ticks - then.Stats.Ticks || 1)) * (1e9 / TickLength);
  show("figures", [
    [count(Stats.Objects), "objects"], [count(Stats.Connections), "connections"], [count(Stats.Ticks), "ticks"],
    [rate(perSecond("BytesSent")), "out"], [rate(perSecond("BytesReceived")), "in"],
  ].map(([figure, name]) => el("span", el("b", figure), el("span.dim", name))));

  const mean = meanPhases(then, now);
  show("budget", `${millis(sum(mean))} of ${millis(TickLength)}`);
  show("phases", phases.map(([name, colour], i) => row(name, millis(mean[i]), colour)));
  drawHistory();
  showTraffic(then, now);
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function meanPhases({ Stats: then }, { Stats: now }) {
  const ticks = now.Ticks - then.Ticks;
  return phases.map(([name]) => (ticks ? (now.AllTicks[name] - then.AllTicks[name]) / ticks : now.LastTick[name]));
}

function drawHistory() {
  const canvas = byId("ticks"), g = surface(canvas), width = canvas.clientWidth / columns;
  const scale = (0.92 * canvas.clientHeight) / Math.max(1, ...history.map(sum));
  history.forEach((times, column) => {
    let y = canvas.clientHeight;
    times.forEach((time, i) => {
      g.fillStyle = phases[i][1];
      g.fillRect((columns - history.length + column) * width, (y -= time * scale), width - 1, time * scale);
    });
  });
}

function showTraffic(then, now) {
  const seconds = ((now.Traffic.Ticks - then.Traffic.Ticks) * now.TickLength) / 1e9, colours = typeColours(now);
  const flowsOf = (kind) => Object.entries(now.Traffic[kind]).map(([name, bytes]) =>
    ({ name, isCall: kind === "Messages", bytes: bytes - then.Traffic[kind][name] }));
  const flows = [...flowsOf("Types"), ...flowsOf("Messages")].filter((flow) => flow.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  if (!seconds || !flows.length) return show("traffic", el("p.dim", "Nothing has been sent lately."));
  const rest = flows.splice(maxTypes);
  show("traffic", flows.map(({ name, isCall, bytes }) => {
    const bar = painted("div.bar", isCall ? "#8e9db2" : colours.get(name));
    bar.style.width = `${Math.max(1, (100 * bytes) / flows[0].bytes)}%`;
    return [row([name, isCall && el("span.tag", "message")], rate(bytes / seconds)), bar];
  }), rest.length > 0 && row(`${rest.length} more`, rate(sum(rest.map((flow) => flow.bytes)) / seconds)));
}
