// Chat, headlines and the kill feed.
import { ClientError, RequestError } from "@kagami/client";
import { byId, element, find } from "../dom";
import figures from "../figures.gen.json";
import type { Line } from "../game.gen";

const linesKept = 100;
const killsKept = 4;

const [chat, feed, headline] = [byId("chat"), byId("feed"), byId("headline")];
const input = find("line", HTMLInputElement);
let speak: ((text: string) => Promise<void>) | undefined;

/** Sets what sends a line, or with undefined turns chat off. */
export function setSpeaker(speaker: typeof speak): void {
  speak = speaker;
  input.disabled = !speaker;
}

function append(item: HTMLElement): HTMLElement {
  chat.append(item);
  if (chat.children.length > linesKept) chat.firstElementChild?.remove();
  return item;
}

export function hear(line: Line): void {
  const team = `team${line.team}`;
  if (line.name) {
    append(element("li", "", element("bdi", team, line.name), " ", line.text));
  } else if (line.team && !line.headline) {
    showKill(element("li", team, line.text));
  } else {
    append(element("li", `news ${team}`, line.text));
  }
  if (line.headline) {
    Object.assign(headline, { textContent: line.text, className: team });
    headline.animate({ opacity: [0, 1, 1, 1, 1, 1, 1, 0] }, 4000);
  }
}

function showKill(item: HTMLElement): void {
  feed.prepend(item);
  feed.children[killsKept]?.remove();
  setTimeout(() => item.remove(), 5000);
}

function explain(error: unknown): string {
  if (error instanceof RequestError) return `Not sent: ${error.text}.`;
  if (error instanceof ClientError && error.reason === "tooLarge") {
    return `Not sent: your line is longer than ${figures.maxChat} characters.`;
  }
  return "The server did not confirm this line.";
}

// A line shows as waiting until the server has answered. One that fails goes back into the field,
// or stays in the log if the player has typed on.
byId("talk").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = input.value;
  input.value = "";
  input.blur();
  if (!speak || !text.trim()) return;
  const waiting = append(element("li", "waiting", element("bdi", "", text), " (sending…)"));
  byId("log").scrollTop = 0;
  try {
    await speak(text);
  } catch (error) {
    const notice = append(element("li", "warning", explain(error)));
    if (input.value) notice.append(" “", element("bdi", "", text), "”");
    else input.value = text;
  } finally {
    waiting.remove();
  }
});
