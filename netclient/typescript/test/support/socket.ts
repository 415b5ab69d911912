import type { WebSocketLike } from "@kagami/client";
import { FRAME_RECEIPT, FrameCutter, GREETING, parseReceipt, writeFrame } from "../../src/transport/frames.js";
import { Writer } from "../../src/wire/writer.js";
import { fromHex, toHex } from "./links.js";

/** A WebSocket whose server is the test. */
export class FakeSocket implements WebSocketLike {
  static latest: FakeSocket;
  binaryType = "blob";
  closed = false;
  readonly url: string;
  /** What the client has sent: its receipts, and its other frames as "kind:hex". */
  readonly receipts: number[] = [];
  readonly frames: string[] = [];
  /** The bytes of frames in each direction. */
  read = -GREETING.length;
  written = -GREETING.length;
  readonly #cutter = new FrameCutter();
  readonly #listeners = new Map<string, (event: never) => void>();

  constructor(url: string) {
    this.url = url;
    FakeSocket.latest = this;
  }

  addEventListener(type: string, listener: (event: never) => void): void {
    this.#listeners.set(type, listener);
  }

  send(data: Uint8Array): void {
    this.read += data.length;
    this.#cutter.feed(data, (kind, body) => {
      if (kind === FRAME_RECEIPT) this.receipts.push(parseReceipt(body));
      else this.frames.push(`${kind}:${toHex(body)}`);
    });
  }

  close(): void {
    this.closed = true;
  }

  fire(type: string, event: object = {}): void {
    this.#listeners.get(type)?.(event as never);
  }

  write(bytes: Uint8Array | string): void {
    const data = typeof bytes === "string" ? fromHex(bytes) : bytes;
    this.written += data.length;
    this.fire("message", { data: data.slice().buffer });
  }

  greet(): void {
    this.fire("open");
    this.write(GREETING);
  }

  frame(kind: number, body: Uint8Array | string): void {
    this.write(writeFrame(new Writer(), kind, typeof body === "string" ? fromHex(body) : body).finish());
  }

  receipt(count = this.read): void {
    this.frame(FRAME_RECEIPT, new Writer().u32(count).u32(0).finish());
  }
}
