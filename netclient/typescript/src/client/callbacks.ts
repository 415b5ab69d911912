import type { CloseError } from "../errors.js";
import { Listeners, type Unsubscribe } from "../listeners.js";
import type { Abortable } from "../platform.js";
import type { Identity } from "../state/identity.js";
import { checkMessage, type MessageType, type ObjectType } from "../state/schema.js";
import type { CallListeners, ChallengeHandler, Core, TransferHandler } from "./core.js";
import type { Departure } from "./events.js";
import type { Correction } from "./reconcile.js";

let readCore: (client: Callbacks) => Core;

export const coreOf = (client: Callbacks): Core => readCore(client);

/**
 * The listeners of a `Client`. They last from one connection to the next. Each method returns the
 * listener's removal, and an `AbortSignal` removes it too. `Identity` as a type stands for all types.
 */
export abstract class Callbacks {
  readonly #core: Core;

  static {
    readCore = (client) => client.#core;
  }

  /** @internal */
  constructor(core: Core) {
    this.#core = core;
  }

  /** The server has admitted the client. */
  onConnect(listener: () => void, options?: Abortable): Unsubscribe {
    return this.#core.onConnect.add(listener, options);
  }

  /** A connection that was admitted has ended, and its objects have despawned. The listener may connect again. */
  onDisconnect(listener: (reason: CloseError) => void, options?: Abortable): Unsubscribe {
    return this.#core.onDisconnect.add(listener, options);
  }

  /**
   * The link has failed or fallen silent, on a server with a resume window. The client dials again by itself.
   * Meanwhile it keeps its objects, and what it sends reliably waits. `onResume` follows, or `onDisconnect`.
   */
  onInterrupt(listener: (cause: CloseError) => void, options?: Abortable): Unsubscribe {
    return this.#core.onInterrupt.add(listener, options);
  }

  /** An interruption is over. What the client has missed follows. */
  onResume(listener: () => void, options?: Abortable): Unsubscribe {
    return this.#core.onResume.add(listener, options);
  }

  /** The client has moved to another server, and has heard of that server's first frame. */
  onTransfer(listener: () => void, options?: Abortable): Unsubscribe {
    return this.#core.onTransfer.add(listener, options);
  }

  /**
   * The server sends the client to a scene. With `manualReady`, call `ready` once it is loaded.
   * That is ignored if another scene has come since.
   */
  onScene(listener: (scene: string, ready: () => void) => void, options?: Abortable): Unsubscribe {
    return this.#core.onScene.add(listener, options);
  }

  /**
   * A listener, a hook, a sampler or a step has thrown, or an async one has rejected. Without this, that is an
   * uncaught error. The client goes on.
   */
  onError(listener: (error: unknown) => void, options?: Abortable): Unsubscribe {
    return this.#core.onError.add(listener, options);
  }

  #onObject<T extends Identity, Args extends unknown[]>(
    listeners: Listeners<[Identity, ...Args]>,
    type: ObjectType<T>,
    listener: (object: T, ...args: Args) => void,
    options: Abortable | undefined,
  ): Unsubscribe {
    this.#core.checkType(type);
    return listeners.add((object, ...args) => object instanceof type && listener(object, ...args), options);
  }

  /** An object arrives, with its state in place. The listener also runs at once for those that are there. */
  onSpawn<T extends Identity>(type: ObjectType<T>, listener: (object: T) => void, options?: Abortable): Unsubscribe {
    const core = this.#core;
    const remove = this.#onObject(core.onSpawn, type, listener, options);
    for (const { object, toldSpawn, gone } of core.session?.inOrder() ?? []) {
      if (toldSpawn && !gone && object instanceof type && !options?.signal?.aborted)
        core.attempt(() => listener(object));
    }
    return remove;
  }

  /** An object leaves, whatever the reason. If it comes into view again, it is a new object. */
  onDespawn<T extends Identity>(
    type: ObjectType<T>,
    listener: (object: T, why: Departure) => void,
    options?: Abortable,
  ): Unsubscribe {
    return this.#onObject(this.#core.onDespawn, type, listener, options);
  }

  /** The client comes to own an object, or ceases to. */
  onAuthority<T extends Identity>(
    type: ObjectType<T>,
    listener: (object: T, owned: boolean) => void,
    options?: Abortable,
  ): Unsubscribe {
    return this.#onObject(this.#core.onAuthority, type, listener, options);
  }

  /** An object becomes the client's player, or ceases to be. The old player is reported before the new one. */
  onLocalPlayer<T extends Identity>(
    type: ObjectType<T>,
    listener: (object: T, local: boolean) => void,
    options?: Abortable,
  ): Unsubscribe {
    return this.#onObject(this.#core.onLocalPlayer, type, listener, options);
  }

  /** A predicted object was corrected by more than `predictionTolerance`. It runs after the replay. */
  onCorrection<T extends Identity>(
    type: ObjectType<T>,
    listener: (object: T, correction: Correction) => void,
    options?: Abortable,
  ): Unsubscribe {
    return this.#onObject(this.#core.onCorrection, type, listener, options);
  }

  #onCall<M>(
    message: MessageType<M>,
    wanted: (object: Identity | undefined) => boolean,
    listener: (body: M, object: Identity | undefined) => void,
    options: Abortable | undefined,
  ): Unsubscribe {
    checkMessage(message, "the message");
    const listeners: CallListeners = this.#core.onCall.get(message.name) ?? new Listeners();
    this.#core.onCall.set(message.name, listeners);
    return listeners.add((decode, object) => {
      const body = wanted(object) ? decode(message.shape) : undefined;
      return body !== undefined && listener(body as M, object);
    }, options);
  }

  /** The server has sent a message. One that has no listener is skipped. */
  onMessage<M>(message: MessageType<M>, listener: (body: M) => void, options?: Abortable): Unsubscribe {
    return this.#onCall(
      message,
      (object) => !object,
      (body) => listener(body),
      options,
    );
  }

  /** The server has sent an RPC to an object. */
  onRpc<T extends Identity, M>(
    type: ObjectType<T>,
    message: MessageType<M>,
    listener: (object: T, body: M) => void,
    options?: Abortable,
  ): Unsubscribe {
    this.#core.checkType(type);
    return this.#onCall(
      message,
      (object) => object instanceof type,
      (body, object) => listener(object as T, body),
      options,
    );
  }

  /** Sets what answers the server's `Login.Ask`. Without it, a challenge ends the connection as "refused". */
  handleChallenge(handler: ChallengeHandler | undefined): void {
    this.#core.challengeHandler = handler;
  }

  /**
   * Sets what says how to reach an address to which a server sends the client. The address is the server's
   * word, so check it. If the handler throws, or there is none, the client stays and the server learns why.
   */
  handleTransfer(handler: TransferHandler | undefined): void {
    this.#core.transferHandler = handler;
  }
}
