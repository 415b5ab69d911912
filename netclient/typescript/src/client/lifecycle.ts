// Starts, ticks and ends a client's sessions.

import { CloseError, closeErrorOf } from "../errors.js";
import { type Abortable, abortable, monotonicNow, type Outcome, platform, type Timer } from "../platform.js";
import { helloOf, type Login } from "./config.js";
import type { Core } from "./core.js";
import { type Address, Dialers } from "./dial.js";
import { drainOutbox } from "./outbox.js";
import { Session } from "./session.js";
import { sendWrites } from "./writes.js";

/** Once the game has not ticked for so long, the client ticks itself: on each message, and on a timer. */
const UNATTENDED = 200;
const SELF_TICK_INTERVAL = 16;

export class Lifecycle {
  readonly #core: Core;
  #gameTicked = -Infinity;
  #timer: Timer | undefined;

  constructor(core: Core) {
    this.#core = core;
  }

  connect(address: Address, options: Login & Abortable): Promise<void> {
    const core = this.#core;
    const { config } = core;
    const start = (outcome: Outcome<void>) => {
      if (core.session) throw new TypeError("the client has a connection already: close it first");
      const login = helloOf(config, options);
      const dialers = new Dialers(core, address);
      while (!core.session) {
        try {
          core.session = new Session(core, dialers, login, this.#wake, outcome);
        } catch (error) {
          if (!dialers.next()) throw closeErrorOf(error, "network");
        }
      }
      if (!config.manualTick) this.#timer = platform.setInterval(this.#wake, SELF_TICK_INTERVAL);
    };
    return abortable(options, start, () => this.close());
  }

  /** A hidden page gets no animation frames and few timers, but its messages still come. */
  readonly #wake = (): void => {
    const { config, busy } = this.#core;
    if (!config.manualTick && !busy && monotonicNow() - this.#gameTicked >= UNATTENDED) this.#run(true);
  };

  tick(): void {
    if (this.#core.busy) throw new TypeError("tick was called from a listener");
    if (!this.#core.config.manualTick) this.#gameTicked = monotonicNow();
    this.#run(true);
  }

  close(): void {
    const { session, busy } = this.#core;
    if (!session) return;
    sendWrites(session);
    drainOutbox(session, Infinity);
    session.end(new CloseError("closed"));
    if (!busy) this.#run(false);
  }

  #run(advance: boolean): void {
    const core = this.#core;
    core.busy = true;
    try {
      if (advance) core.session?.advance();
      // A listener of the disconnect may start and end another session.
      for (let s = core.session; s?.reason; s = core.session) {
        platform.clearInterval(this.#timer);
        s.windUp(s.reason);
        core.session = undefined;
        if (s.admitted) core.emit(core.onDisconnect, s.reason);
        else s.admission.reject(s.reason);
      }
    } finally {
      core.busy = false;
    }
  }
}
