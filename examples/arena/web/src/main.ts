// The arena's page: from the door into a session, and back.
import { CloseError } from "@kagami/client";
import { releaseControls } from "./controls";
import { byId } from "./dom";
import { toScreen } from "./draw/camera";
import { draw } from "./draw/scene";
import * as types from "./game.gen";
import { setSpeaker } from "./panels/chat";
import { closeDoor, onPlay, openDoor, tabKey } from "./panels/door";
import { showPanels } from "./panels/hud";
import { onPredictionSwitch, wantsPrediction } from "./panels/link";
import { Session } from "./session";

let playing: Session | undefined;
let joining: Session | undefined;
let name = "";

/**
 * A client predicts for all its life or not at all. So the switch joins anew, with the key that
 * takes over the player, and the old session is drawn until the new one has it.
 */
async function join(): Promise<void> {
  if (joining) return;
  const session = new Session(wantsPrediction());
  joining = session;
  try {
    await session.join(name, tabKey);
  } catch (error) {
    return leave(error);
  }
  const old = playing;
  [playing, joining] = [session, undefined];
  old?.client.close();
  void session.ended.then((reason) => {
    if (playing === session && !joining) leave(reason);
  });
  setSpeaker((text) => session.say(text));
  closeDoor();
  if (session.predicts !== wantsPrediction()) await join();
}

function leave(reason: unknown): void {
  const sessions = [playing, joining];
  const wasPlaying = playing !== undefined;
  playing = joining = undefined;
  for (const session of sessions) session?.client.close();
  releaseControls();
  setSpeaker(undefined);
  openDoor(reason, wasPlaying);
}

onPlay((typed) => {
  name = typed;
  void join();
});
onPredictionSwitch(() => playing && void join());
byId("leave").addEventListener("click", () => leave(new CloseError("closed")));
addEventListener("blur", () => {
  releaseControls();
  playing?.sendControls(); // a hidden tab gets no more frames
});

requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  joining?.tick();
  playing?.tick();
  if (playing && !playing.me) return; // between two sessions, the last picture stays
  draw(playing);
  showPanels(playing);
});

// For the browser's console and the tests: try arena.client().objects(arena.Player).
Object.assign(globalThis, { arena: { ...types, toScreen, client: () => playing?.client } });
