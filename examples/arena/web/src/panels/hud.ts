// The score, the state of the link, and the panels about the player.
import { Identity } from "@kagami/client";
import { byId, element, setText } from "../dom";
import { canvas, toScreen } from "../draw/camera";
import figures from "../figures.gen.json";
import { Base, Player } from "../game.gen";
import type { Session } from "../session";

const worryAfter = 750; // milliseconds without a frame
const namesListed = 30;

export function showPanels(session: Session | undefined): void {
  const me = session?.me;
  showLink(session);
  showScore(session?.client.objects(Base) ?? []);
  showSelf(me);
  showOthers(session?.client.objects(Player).filter((p) => p !== me) ?? []);
  setText("held", session ? `this client holds ${session.client.objects(Identity).length} objects` : "");
  if (!session || !me) return;

  const { top, height } = canvas.getBoundingClientRect();
  const high = toScreen(session.client.interpolated(me).position).y < top + 0.4 * height;
  byId("banners").classList.toggle("low", high); // away from the player
}

function showLink(session: Session | undefined): void {
  const troubled = session !== undefined && (session.client.isInterrupted || session.silence > worryAfter);
  byId("trouble").hidden = !troubled;
  byId("ping").classList.toggle("warning", troubled);
  if (!troubled) {
    setText("ping", session ? `${Math.round(session.client.rtt)} ms` : "");
    return;
  }
  setText("ping", "no answer");
  const doing = session.client.isInterrupted ? "Reconnecting…" : "Waiting…";
  setText("silence", `No answer from the server for ${Math.round(session.silence / 1000)} s. ${doing}`);
}

function showScore(bases: readonly Base[]): void {
  for (const base of bases) setText(`score${base.team}`, String(base.score));
  const winner = bases.find((base) => base.score >= figures.crownsToWin);
  setText("goal", winner ? `${winner.team === 1 ? "Blue" : "Red"} wins!` : `first to ${figures.crownsToWin}`);
}

function showSelf(me: Player | undefined): void {
  setText("me", me?.name ?? "You");
  setText("vitals", me ? `${me.rapid ? `${me.rapid} rapid shots · ` : ""}${me.health} health` : "");
  setText("respawn", me?.respawn ? `Back in ${me.respawn}` : "");
  byId("me").className = `team${me?.team ?? 0}`;
  byId("bar").style.width = `${(100 * Number(me?.health ?? 0)) / figures.maxHealth}%`;
}

let listed = "";

function showOthers(others: Player[]): void {
  const names = others.slice(0, namesListed).map(({ team, name }) => ({ team, name }));
  names.sort((a, b) => a.team - b.team);
  if (others.length > namesListed) names.unshift({ team: 0, name: `${others.length} players, among them` });
  const next = JSON.stringify(names);
  if (next === listed) return;
  listed = next;
  byId("seen").replaceChildren(...names.map(({ team, name }) => element("li", `team${team}`, name)));
}
