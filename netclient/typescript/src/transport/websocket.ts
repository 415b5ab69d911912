import { CloseError } from "../errors.js";
import { platform } from "../platform.js";
import { withDefaults } from "../settings.js";
import type { Dialer } from "./link.js";
import { type LinkLimits, StreamLink } from "./stream.js";

/** The part of a WebSocket that the client uses. A browser's has it, and so has that of the package `ws`. */
export interface WebSocketLike {
  binaryType: string;
  readonly bufferedAmount?: number;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(): void;
  /** Closes without waiting for the server, which would keep Node running. */
  terminate?(): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "open" | "close" | "error", listener: (event: object) => void): void;
}

/** The settings that apply to each address that is a string. */
export interface WebSocketOptions extends LinkLimits {
  /** The class to use in place of the global one, which Node 20 lacks. */
  readonly WebSocket?: (new (url: string) => WebSocketLike) | undefined;
}

function urlOf(address: string): string {
  const page = platform.location;
  let text = address.trim().replace(/^:?(\d+)(?=$|[/?])/, "localhost:$1");
  if (!/^([a-z][a-z\d+.-]*:\/\/|\.{0,2}\/)/i.test(text))
    text = `${page?.protocol === "https:" ? "wss" : "ws"}://${text}`;
  try {
    const url = new platform.URL(text, page?.href);
    url.hash = "";
    if (/^(ws|http)s?:$/.test(url.protocol)) return url.href.replace(/^http/, "ws");
  } catch {
    // The message below leaves out what may be a password.
  }
  const shown = JSON.stringify(address.replace(/.*@/s, "...@"));
  throw new TypeError(`the address ${shown} is not "host:port", a ws, wss, http or https URL, or a path on a page`);
}

/**
 * Returns a dialer for a ws, wss, http or https URL, for "host:port" with an optional path, or on a page
 * for a path such as "/ws". A port alone means this machine. It throws on any other address.
 */
export function webSocket(address: string, options: WebSocketOptions = {}): Dialer {
  const url = urlOf(address);
  const Socket = options.WebSocket ?? (globalThis as WebSocketOptions).WebSocket;
  if (!Socket)
    throw new TypeError('there is no global WebSocket: pass that of the package "ws" as the option WebSocket');
  const limits = withDefaults(options, {
    dialTimeout: 10_000,
    idleTimeout: 20_000,
    stallTimeout: 30_000,
    closeTimeout: 5000,
    receiveQueueBytes: 64 << 20,
  });
  return { encrypted: url.startsWith("wss:"), dial: (wake) => open(new Socket(url), limits, wake) };
}

function open(socket: WebSocketLike, limits: Required<LinkLimits>, wake: () => void): StreamLink {
  // A browser may keep a page that is left, frozen and with its sockets open, for the Back button.
  const leave = () => link.close(new CloseError("closed", "the page was closed"));
  const carrier = {
    write: (bytes: Uint8Array) => socket.send(bytes as Uint8Array<ArrayBuffer>),
    buffered: () => socket.bufferedAmount ?? 0,
    drop() {
      platform.removeEventListener?.("pagehide", leave);
      if (socket.terminate) socket.terminate();
      else socket.close();
    },
  };
  const link = new StreamLink(carrier, limits, wake);
  let failure = "the WebSocket did not open; only the browser's console says why";
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => {
    failure = "the link ended with no goodbye";
    link.opened();
  });
  socket.addEventListener("message", ({ data }) => {
    if (typeof data === "string") link.fail(new CloseError("protocol", "a WebSocket text message"));
    else link.read(new Uint8Array(data as ArrayBuffer));
  });
  // A close follows every error. Only Node's errors say what happened.
  socket.addEventListener("error", (event) => {
    failure = (event as { message?: string }).message || failure;
  });
  socket.addEventListener("close", () =>
    link.fail(new CloseError(/ 429$/.test(failure) ? "full" : "network", failure)),
  );
  platform.addEventListener?.("pagehide", leave);
  return link;
}
