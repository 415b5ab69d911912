import { coreOf } from "../client/callbacks.js";
import { connected } from "../client/calls.js";
import { Client } from "../client/client.js";
import type { Config, Login } from "../client/config.js";
import type { TransferHandler } from "../client/core.js";
import { type Address, type Dialers, dialersTo } from "../client/dial.js";
import { CloseError } from "../errors.js";
import { Listeners, type Unsubscribe } from "../listeners.js";
import { same } from "../pack/shape.js";
import { type Abortable, abortable, type Outcome, platform } from "../platform.js";
import type { MessageType, Schema } from "../state/schema.js";
import {
  Cancel,
  Create,
  CreateParty,
  Join,
  JoinByCode,
  JoinOrCreate,
  JoinParty,
  LeaveParty,
  List,
  LobbyReason,
  Page,
  Party,
  Ready,
  type RoomFilter,
  type RoomInfo,
  type RoomOptions,
  type RoomPage,
  Seat,
  Status,
} from "./messages.js";

/** A seat that the client is on its way to, and who waits to hear of it. */
interface Entry {
  readonly seat: Seat;
  readonly outcome: Outcome<RoomInfo>;
  dialed: boolean;
}

/** Has a connection to a lobby and, while it plays, another to a room. Do not connect or tick the two directly. */
export class RoomClient {
  /** For `handleChallenge`, and for the game's own messages to the lobby. */
  readonly lobby: Client;
  /** Plays in one room after another, and keeps its listeners. The end of a stay goes to its `onDisconnect`. */
  readonly room: Client;

  readonly #onEnter = new Listeners<[RoomInfo]>();
  readonly #onEnterFailed = new Listeners<[unknown]>();
  readonly #onInfo = new Listeners<[RoomInfo]>();
  readonly #onStart = new Listeners();
  readonly #onParty = new Listeners<[Party | undefined]>();
  /** What waits for the login, and gets its failure if there is one. */
  #unsent: ((failure?: unknown) => void)[] = [];
  #dialers: Dialers | undefined;
  /** Each call of `leave` voids the earlier requests for seats. */
  #leaves = 0;
  #entry: Entry | undefined;
  #info: RoomInfo | undefined;
  #party: Party | undefined;

  /** The config's login is for the lobby. Its `manualReady` and `timeline` are for rooms. */
  constructor(schema: Schema, config: Config = {}) {
    this.room = new Client(schema, config);
    this.lobby = new Client(schema, { ...config, manualReady: false, timeline: false });
    const { lobby, room } = this;
    lobby.onConnect(() => {
      this.#dialers = coreOf(lobby).session?.firstDialers;
      this.#sendUnsent();
    });
    lobby.onDisconnect(() => this.#setParty(undefined));
    lobby.onMessage(Party, (party) => this.#setParty(party.code ? party : undefined));
    lobby.onMessage(Seat, (seat) => {
      if (seat.room === this.#info?.id && !this.#entry)
        this.#tell(Cancel, seat); // it has that seat, and needs no ticket
      else this.#takeSeat(seat, { resolve() {}, reject() {} });
    });
    room.onMessage(Status, (info) => this.#handleStatus(info));
    room.onTransfer(() => {
      this.#info = undefined;
    });
    room.onDisconnect((reason) => {
      this.#info = undefined;
      if (this.#entry?.dialed) this.#failEntry(reason);
    });
  }

  /** Logs in to the lobby, as `Client.connect` does. Requests may follow at once, and wait for the login. */
  async connect(address: Address, options?: Login & Abortable): Promise<void> {
    try {
      await this.lobby.connect(address, options);
    } catch (error) {
      if (!coreOf(this.lobby).session) this.#sendUnsent(error);
      throw error;
    }
  }

  /** As `Client.handleTransfer`, for the lobby and for rooms. A cluster needs it, since a room may be on another node. */
  handleTransfer(handler: TransferHandler | undefined): void {
    this.lobby.handleTransfer(handler);
    this.room.handleTransfer(handler);
  }

  /** Ticks both connections, as `Client.tick` does. */
  tick(): void {
    this.lobby.tick();
    this.#goToSeat();
    this.room.tick();
  }

  /** Leaves the room and the lobby. */
  close(): void {
    this.leave();
    this.#sendUnsent(new CloseError("closed"));
    this.lobby.close();
  }

  /** The room that the client is in. */
  get info(): RoomInfo | undefined {
    return this.#info;
  }

  get party(): Party | undefined {
    return this.#party;
  }

  /** Returns a page of rooms. Here and below, a refusal is a `RequestError` whose code is a `LobbyReason`, or the game's. */
  list(filter: RoomFilter = {}, options?: Abortable): Promise<RoomPage> {
    return this.#request(List, filter, Page, options);
  }

  /**
   * Makes a room, and resolves once the client is in it. Here and in the three ways to join, a party's leader
   * asks for all its members, and a client that is in a room leaves that once it has the new seat.
   */
  create(room: RoomOptions = {}, options?: Abortable): Promise<RoomInfo> {
    return this.#enter(Create, room, options);
  }

  /** Enters the oldest open public room that has this data, and these seats if they are set. Without one, it is `create`. */
  joinOrCreate(room: RoomOptions = {}, options?: Abortable): Promise<RoomInfo> {
    return this.#enter(JoinOrCreate, room, options);
  }

  /** Enters a public room, or returns to a seat that the user has in any room. */
  join(id: string, options?: Abortable): Promise<RoomInfo> {
    return this.#enter(Join, { id }, options);
  }

  /** Enters a private room. Case, spaces and dashes in the code do not matter. */
  joinByCode(code: string, options?: Abortable): Promise<RoomInfo> {
    return this.#enter(JoinByCode, { code }, options);
  }

  /** Leaves the room, or gives up the seat that the client has asked for. It stays in the lobby. */
  leave(): void {
    this.#leaves++;
    this.#failEntry(new CloseError("closed"));
    this.room.close();
  }

  /** Tells the room whether the player is ready for the start. It throws outside a room. */
  setReady(ready: boolean): void {
    this.room.send(Ready, { ready });
  }

  /** Starts a party, which this client leads. It leaves any other. */
  createParty(options?: Abortable): Promise<Party> {
    return this.#request(CreateParty, {}, Party, options);
  }

  /** Joins a party, and leaves any other. From then on the client follows the leader into each room. */
  joinParty(code: string, options?: Abortable): Promise<Party> {
    return this.#request(JoinParty, { code }, Party, options);
  }

  /** Leaves the party, but not the room. */
  leaveParty(): void {
    this.#tell(LeaveParty, {});
  }

  /** The client is in a room: one that it asked for, or in which its party's leader or the server has seated it. */
  onEnter(listener: (room: RoomInfo) => void, options?: Abortable): Unsubscribe {
    return this.#onEnter.add(listener, options);
  }

  /** The client has failed to get into such a room. */
  onEnterFailed(listener: (error: unknown) => void, options?: Abortable): Unsubscribe {
    return this.#onEnterFailed.add(listener, options);
  }

  /** The room has sent its `info`: first of all, and after each change. */
  onInfo(listener: (room: RoomInfo) => void, options?: Abortable): Unsubscribe {
    return this.#onInfo.add(listener, options);
  }

  /** A match starts, or the client enters a room whose match has started. */
  onStart(listener: () => void, options?: Abortable): Unsubscribe {
    return this.#onStart.add(listener, options);
  }

  /** `party` has changed. */
  onParty(listener: (party: Party | undefined) => void, options?: Abortable): Unsubscribe {
    return this.#onParty.add(listener, options);
  }

  #emit<Args extends unknown[]>(listeners: Listeners<Args>, ...args: Args): void {
    coreOf(this.room).emit(listeners, ...args);
  }

  #whenLoggedIn(send: (failure?: unknown) => void): void {
    if (coreOf(this.lobby).session?.admitted === false) this.#unsent.push(send);
    else send();
  }

  #sendUnsent(failure?: unknown): void {
    for (const send of this.#unsent.splice(0)) send(failure);
  }

  /** Sends the lobby a message that means nothing once the connection has ended. */
  #tell<M>(type: MessageType<M>, body: M): void {
    this.#whenLoggedIn(() => this.lobby.isConnected && this.lobby.send(type, body));
  }

  /** The outcome comes inside the lobby's tick, and so in order with its messages. */
  #ask<M, R>(type: MessageType<M>, body: M, reply: MessageType<R>, outcome: Outcome<R>): void {
    const copy = platform.structuredClone(body);
    this.#whenLoggedIn((failure) => {
      try {
        if (failure) throw failure;
        const s = connected(coreOf(this.lobby));
        s.requests.send(s, type, copy, reply, outcome);
      } catch (error) {
        outcome.reject(error);
      }
    });
  }

  #request<M, R>(type: MessageType<M>, body: M, reply: MessageType<R>, options: Abortable | undefined): Promise<R> {
    return abortable(options, (outcome) => this.#ask(type, body, reply, outcome));
  }

  #enter<M>(type: MessageType<M>, body: M, options: Abortable | undefined): Promise<RoomInfo> {
    const leaves = this.#leaves;
    const start = (outcome: Outcome<RoomInfo>) => {
      const reject = (error: unknown) => this.#fail(outcome, error);
      const resolve = (seat: Seat) => {
        if (leaves === this.#leaves && !options?.signal?.aborted) return this.#takeSeat(seat, outcome);
        this.#tell(Cancel, seat);
        reject(new CloseError("closed"));
      };
      this.#ask(type, body, Seat, { resolve, reject });
    };
    return abortable(
      options,
      start,
      (outcome) => this.#entry?.outcome === outcome && this.#failEntry(new CloseError("closed")),
    );
  }

  #takeSeat(seat: Seat, outcome: Outcome<RoomInfo>): void {
    this.#failEntry(new CloseError("closed"));
    this.#entry = { seat, outcome, dialed: false };
    if (!coreOf(this.room).config.manualTick) platform.queueMicrotask(() => this.#goToSeat());
  }

  #goToSeat(): void {
    if (this.#entry?.dialed !== false) return;
    this.room.close();
    const entry = this.#entry; // a listener of the disconnect may have left
    if (!entry || !this.#dialers) return;
    const { room, ticket, address } = entry.seat;
    const fail = (error: unknown) => this.#entry === entry && this.#failEntry(error);
    entry.dialed = true;
    try {
      const { list } = dialersTo(coreOf(this.room), this.#dialers, address);
      if (this.#entry !== entry) return; // the handler has left
      this.room.connect(list, { route: `room/${room}`, credentials: ticket }).catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  /** Gives up the way to a room, if the client is on one. */
  #failEntry(error: unknown): void {
    const entry = this.#entry;
    if (!entry) return;
    this.#entry = undefined;
    this.#tell(Cancel, entry.seat);
    if (entry.dialed) this.room.close();
    const gone = error instanceof CloseError && error.reason === "refused" && !error.code;
    this.#fail(entry.outcome, gone ? new CloseError("refused", error.text, LobbyReason.noSeat) : error);
  }

  #fail(outcome: Outcome<RoomInfo>, error: unknown): void {
    outcome.reject(error);
    this.#emit(this.#onEnterFailed, error);
  }

  #handleStatus(info: RoomInfo): void {
    const entry = this.#entry;
    const started = info.started && !this.#info?.started;
    this.#info = info;
    if (entry?.dialed) {
      this.#entry = undefined;
      entry.outcome.resolve(info);
      this.#emit(this.#onEnter, info);
    }
    this.#emit(this.#onInfo, info);
    if (started) this.#emit(this.#onStart);
  }

  #setParty(party: Party | undefined): void {
    if (same(party, this.#party)) return;
    this.#party = party;
    this.#emit(this.#onParty, party);
  }
}
