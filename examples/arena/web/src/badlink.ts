// Puts lag and loss on this page's own WebSocket, below the client.
import type { WebSocketLike } from "@kagami/client";

export const conditions = {
  /** Added to the round trip, in milliseconds. */
  lag: 0,
  /** The share of messages lost each way, from 0 to 1. */
  loss: 0,
  /** Nothing gets through before this `performance.now()`. */
  cutUntil: 0,
};

/** How much later than a round trip TCP repeats a lost packet. Package linksim assumes the same. */
const resendDelay = 100;

// A page that is closing runs no more timers, and its goodbye should still reach the server.
let closing = false;
addEventListener("pagehide", () => {
  closing = true;
});
addEventListener("pageshow", () => {
  closing = false;
});

/** One direction of a link. As on TCP, what is lost comes late and holds up all that follows. */
class Lane {
  readonly #queue: { due: number; deliver: () => void }[] = [];
  #timer: number | undefined;

  carry(deliver: () => void): void {
    const { lag, loss } = conditions;
    const delay = lag / 2 + (Math.random() < loss ? lag + resendDelay : 0);
    this.#queue.push({ due: performance.now() + delay, deliver });
    this.drain();
  }

  drain(): void {
    clearTimeout(this.#timer);
    for (let next = this.#queue.at(0); next; next = this.#queue.at(0)) {
      const wait = Math.max(next.due, conditions.cutUntil) - performance.now();
      if (wait > 0 && !closing) {
        this.#timer = setTimeout(() => this.drain(), wait);
        return;
      }
      this.#queue.shift();
      next.deliver();
    }
  }
}

export class BadSocket implements WebSocketLike {
  binaryType = "arraybuffer";
  readonly #socket: WebSocket;
  readonly #up = new Lane();
  readonly #down = new Lane();

  constructor(url: string) {
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
  }

  addEventListener(type: "open" | "message" | "error" | "close", listener: (event: { data: unknown }) => void): void {
    this.#socket.addEventListener(type, (event) => {
      this.#down.carry(() => listener({ data: event instanceof MessageEvent ? event.data : undefined }));
      this.#up.drain(); // a hidden tab gets messages on time, but not timers
    });
  }

  get bufferedAmount(): number {
    return this.#socket.bufferedAmount;
  }

  send(data: Uint8Array<ArrayBuffer>): void {
    const copy = data.slice();
    this.#up.carry(() => {
      if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(copy);
    });
  }

  close(): void {
    this.#up.carry(() => this.#socket.close());
  }
}
