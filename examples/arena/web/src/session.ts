// One connection to the arena. All of the page's networking is here.
import { Client, type CloseError } from "@kagami/client";
import { BadSocket } from "./badlink";
import { readControls } from "./controls";
import { burst, healthChanged } from "./draw/effects";
import { Burst, Input, Line, Player, PlayerInput, Said, Say, Shot, schema } from "./game.gen";
import { OwnShots } from "./ownshots";
import { hear } from "./panels/chat";
import { step } from "./step";

/** The least time between two commands. It is over a tick, so that a short click reaches a step. */
const commandPeriod = 50;

export class Session {
  readonly client = new Client(schema, {
    WebSocket: BadSocket,
    timeline: true, // a shot bursts, and its victim is hurt, when it is drawn to arrive
    interpolation: { maxDelay: 400 }, // stays within what the server will rewind
    predictionTolerance: 1e-4, // JavaScript and Go round a little differently
  });
  readonly ended = new Promise<CloseError>((resolve) => this.client.onDisconnect(resolve));
  readonly ownShots = new OwnShots();
  readonly predicts: boolean;
  #command = { sent: "", at: 0 };
  #latestFrame = { tick: 0, at: performance.now() };

  constructor(predicts: boolean) {
    const { client } = this;
    this.predicts = predicts;
    client.onMessage(Line, hear);
    client.onSpawn(Player, (p) => p.onChange("health", (now, old) => healthChanged(p, Number(now - old))));
    client.onRpc(Shot, Burst, (shot, { fatal }) => {
      if (fatal || !this.drawsItself(shot)) burst(shot.position, shot.team, fatal);
    });
    if (!predicts) return;

    client.predict(Player, PlayerInput, { step, sample: (p) => this.#controls(p) });
    client.onLocalPlayer(Player, (me, isLocal) => {
      if (isLocal) me.onChange("shots", (now, old) => now > old && this.ownShots.fire(me));
    });
  }

  /** Resolves once there is a player, or rejects with a `CloseError`. */
  async join(name: string, key: string): Promise<void> {
    const spawned = new Promise<void>((resolve) => this.client.onLocalPlayer(Player, () => resolve()));
    await this.client.connect("./play", { credentials: `${name}\n${key}` });
    const reason = await Promise.race([spawned, this.ended]);
    if (reason) throw reason;
  }

  get me(): Player | undefined {
    const { localPlayer } = this.client;
    return localPlayer instanceof Player ? localPlayer : undefined;
  }

  /** Milliseconds since the last frame. A server whose game hangs still answers pings, so they would not tell. */
  get silence(): number {
    return performance.now() - this.#latestFrame.at;
  }

  /** Whether a shot is one of `ownShots`, which was drawn before the server knew of it. */
  drawsItself(shot: Shot): boolean {
    return this.predicts && shot.shooter === this.client.localPlayer?.netId;
  }

  async say(text: string): Promise<void> {
    await this.client.request(Say, { text }, Said);
  }

  tick(): void {
    const { client } = this;
    client.tick();
    const now = performance.now();
    if (client.tickNumber !== this.#latestFrame.tick) this.#latestFrame = { tick: client.tickNumber, at: now };
    if (now - this.#command.at >= commandPeriod) this.sendControls();
  }

  /** Without prediction, the controls go as a command whenever they change. */
  sendControls(): void {
    const me = this.predicts || this.client.isInterrupted ? undefined : this.me;
    if (!me) {
      this.#command.sent = ""; // the server forgets the controls in an interruption
      return;
    }
    const input = this.#controls(me);
    const text = JSON.stringify(input);
    if (text === this.#command.sent) return;
    this.client.command(me, Input, input);
    this.#command = { sent: text, at: performance.now() };
  }

  #controls(me: Player): Input {
    return readControls(this.client.interpolated(me).position);
  }
}
