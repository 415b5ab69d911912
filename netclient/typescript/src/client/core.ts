import type { CloseError } from "../errors.js";
import { attempt, Listeners, type Report } from "../listeners.js";
import { refuse } from "../pack/encode.js";
import type { Shape } from "../pack/shape.js";
import { platform } from "../platform.js";
import { Identity } from "../state/identity.js";
import { infoOf, type ObjectType, type Schema, type TypeInfo } from "../state/schema.js";
import { type Config, type Settings, settle } from "./config.js";
import type { Address } from "./dial.js";
import type { Departure } from "./events.js";
import type { Predictor } from "./predict.js";
import type { Correction } from "./reconcile.js";
import type { Session } from "./session.js";

/** Returns the answer to what the server's login asks, of up to 32 KiB. */
export type ChallengeHandler = (challenge: Uint8Array) => Uint8Array | string | PromiseLike<Uint8Array | string>;

/** Says how to reach the address to which a server sends the client. It throws to refuse. */
export type TransferHandler = (address: string) => Address;

/** The listeners of one message. They get a function that decodes its body, and the object if it is an RPC. */
export type CallListeners = Listeners<[decode: (shape: Shape) => unknown, object: Identity | undefined]>;

/** What a client keeps from one connection to the next. */
export class Core {
  readonly config: Settings;
  readonly types = new Map<string, TypeInfo>();
  readonly predictors: Predictor[] = [];
  session: Session | undefined;
  /** Listeners may be running. */
  busy = false;

  readonly onConnect = new Listeners();
  readonly onDisconnect = new Listeners<[CloseError]>();
  readonly onInterrupt = new Listeners<[CloseError]>();
  readonly onResume = new Listeners();
  readonly onTransfer = new Listeners();
  readonly onScene = new Listeners<[string, () => void]>();
  readonly onError = new Listeners<[unknown]>();
  readonly onSpawn = new Listeners<[Identity]>();
  readonly onDespawn = new Listeners<[Identity, Departure]>();
  readonly onAuthority = new Listeners<[Identity, boolean]>();
  readonly onLocalPlayer = new Listeners<[Identity, boolean]>();
  readonly onCorrection = new Listeners<[Identity, Correction]>();
  /** By the message's name. */
  readonly onCall = new Map<string, CallListeners>();
  challengeHandler: ChallengeHandler | undefined;
  transferHandler: TransferHandler | undefined;

  constructor(schema: Schema, config: Config) {
    if (!schema?.types) refuse("the schema", schema, "the one that the generated module exports");
    this.config = settle(config);
    for (const info of schema.types.map(infoOf)) this.types.set(info.name, info);
  }

  /** What the game's code throws goes to its error listeners, or else is an uncaught error. */
  readonly report: Report = (error) => {
    if (this.onError.size) this.onError.emit(throwLater, error);
    else throwLater(error);
  };

  emit<Args extends unknown[]>(listeners: Listeners<Args>, ...args: Args): void {
    listeners.emit(this.report, ...args);
  }

  attempt<T>(run: () => T): T | undefined {
    return attempt(this.report, run);
  }

  /** Throws unless a type is `Identity`, or is in the schema. */
  checkType(type: ObjectType): void {
    if (type !== Identity) this.typeOf(type);
  }

  /** Returns a type of the schema, or throws. */
  typeOf(type: ObjectType): TypeInfo {
    const info = infoOf(type);
    if (this.types.get(info.name) !== info) throw new TypeError(`${info.name} is not in this client's schema`);
    return info;
  }
}

function throwLater(error: unknown): void {
  platform.queueMicrotask(() => {
    throw error;
  });
}
