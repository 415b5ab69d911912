// The form that asks for a name, and says why the last connection ended.
import { CloseError } from "@kagami/client";
import { find, setText } from "../dom";

const door = find("door", HTMLFormElement);
const name = find("name", HTMLInputElement);
const button = find("join", HTMLButtonElement);

/** A browser that blocks storage throws on any use of it. The page then only forgets. */
function stored(storage: "localStorage" | "sessionStorage", key: string, value?: string): string | null {
  try {
    if (value !== undefined) window[storage].setItem(key, value);
    return window[storage].getItem(key);
  } catch {
    return null;
  }
}

/** The secret with which this tab gets its player back, also after a reload. */
export const tabKey = stored("sessionStorage", "arena.key") ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
stored("sessionStorage", "arena.key", tabKey);

name.value = stored("localStorage", "arena.name") ?? name.value;
name.addEventListener("input", () => stored("localStorage", "arena.name", name.value));

export function onPlay(play: (name: string) => void): void {
  door.addEventListener("submit", (event) => {
    event.preventDefault();
    button.disabled = true;
    setText("notice", "Joining…");
    play(name.value);
  });
  door.addEventListener("keydown", ({ key, target, repeat }) => {
    if (key === "Enter" && target === door && !repeat) button.click();
  });
  button.disabled = false;
  askForName();
}

function askForName(): void {
  name.focus();
  name.select();
}

export function closeDoor(): void {
  if (door.contains(document.activeElement)) (document.activeElement as HTMLElement).blur();
  door.hidden = true;
}

export function openDoor(reason: unknown, wasPlaying: boolean): void {
  setText("notice", explain(reason, wasPlaying));
  door.hidden = button.disabled = false;
  // A player's fingers are still on the keys, which must not land in the name.
  if (reason instanceof CloseError && reason.reason === "refused") askForName();
  else door.focus();
}

function explain(error: unknown, wasPlaying: boolean): string {
  const restart = "Start it with “go run ./examples/arena”, then press Play.";
  if (!(error instanceof CloseError)) return `Could not join (${error}). Reload the page to try again.`;
  if (error.code !== 0) return error.text; // the game's own words
  switch (error.reason) {
    case "closed":
      return "You have left the arena. Press Play to join again.";
    case "shutdown":
      return `The arena has shut down. ${restart}`;
    case "network":
    case "timeout":
      return wasPlaying
        ? "The connection was lost. Press Play to join again."
        : `The arena’s server does not answer. Check your network. Is the server stopped? ${restart}`;
    case "full":
      return "The arena is full. Wait a moment, then press Play.";
    case "takenOver":
      return "You are playing in another tab. Press Play to carry on here.";
    case "version":
    case "schema":
      return "This page does not match the server. Reload it.";
    default:
      return `The connection has ended (${error.message}). Press Play to join again.`;
  }
}
