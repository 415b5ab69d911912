import type { Interpolation } from "../drawing/clock.js";
import { toUtf8 } from "../platform.js";
import { setting, withDefaults } from "../settings.js";
import type { WebSocketOptions } from "../transport/websocket.js";
import { encodeHello, type Hello } from "../wire/handshake.js";
import { MAX_HELLO_BYTES } from "../wire/protocol.js";

/** Who the client says it is. With `version`, these may take 32 KiB. */
export interface Login {
  /** For the server's `Authenticate`. A string goes as UTF-8. Only wss keeps them secret. */
  readonly credentials?: Uint8Array | string | undefined;
  /** Picks one of the servers behind a shared port. */
  readonly route?: string | undefined;
}

/** A client's settings, all optional. Times are in milliseconds. */
export interface Config extends Login, WebSocketOptions {
  /** The game's own, for the server to compare with its `Config.Version`. */
  readonly version?: string;
  /** Wait for `ready`, after connecting and after each change of scene. By default the client is ready at once. */
  readonly manualReady?: boolean;
  /** Do nothing outside `tick`. By default the client ticks itself whenever the game does not. */
  readonly manualTick?: boolean;
  /**
   * Delay spawns, despawns, field changes, hooks, RPCs and messages until the moment that is drawn, so
   * that they match the picture. Objects that the client owns, and replies, are not delayed.
   */
  readonly timeline?: boolean;
  readonly interpolation?: Interpolation;
  /** How far a predicted number may be from the server's before `onCorrection` hears of it. The default is 0. */
  readonly predictionTolerance?: number;
  /** How long it may take to be admitted. The default is 30 s. */
  readonly connectTimeout?: number;
  /** How long a request waits for its reply. The default is 30 s. */
  readonly requestTimeout?: number;
  /** How many objects the server may make the client hold. The default is 1,048,576. */
  readonly maxObjects?: number;
  /** How much may wait for the server before the client gives up the connection. The default is 8 MiB. */
  readonly sendQueueBytes?: number;
}

const defaults = {
  connectTimeout: 30_000,
  requestTimeout: 30_000,
  maxObjects: 1 << 20,
  sendQueueBytes: 8 << 20,
  predictionTolerance: 0,
};

export type Settings = Config & typeof defaults;

/** Returns the hello for a login, which the config completes. It throws if that is too large. */
export function helloOf(config: Config, { route = config.route, credentials = config.credentials }: Login): Hello {
  const hello = {
    route: route ?? "",
    version: config.version ?? "",
    credentials: new Uint8Array(toUtf8(credentials ?? "")),
  };
  const size = encodeHello(hello).length;
  if (size <= MAX_HELLO_BYTES) return hello;
  throw new RangeError(`credentials, route and version take ${size} bytes, past ${MAX_HELLO_BYTES}`);
}

export function settle(config: Config): Settings {
  helloOf(config, config);
  const { smoothness, minDelay, maxDelay, extrapolation } = config.interpolation ?? {};
  // Each moving object keeps its path for as long as these reach back, so they are bounded.
  const interpolation = {
    smoothness: setting("smoothness", smoothness, 0.9, 1),
    maxDelay: setting("maxDelay", maxDelay, Infinity),
    minDelay: setting("minDelay", minDelay, 0, Math.min(maxDelay || Infinity, 10_000)),
    extrapolation: setting("extrapolation", extrapolation, 0, 1000),
  };
  return { ...config, ...withDefaults(config, defaults), interpolation };
}
