// Turns the suite's actions into calls on the public API, and listeners into its events.
// internal/testing/conformance/README.md describes both.

import {
  Client,
  ClientError,
  CloseError,
  type Config,
  type Dialer,
  type Edit,
  Identity,
  type Login,
  type MessageType,
  type ObjectType,
  type Quat,
  RequestError,
  RoomClient,
  type Vec3,
} from "@kagami/client";
import { fromHex, toHex } from "../support/links.js";
import * as game from "./game.gen.js";
import { type Json, type Model, Notation, propertyOf, reasons, shapeOf } from "./notation.js";
import { followRooms, roomActions } from "./rooms.js";

export type Emit = (...event: Json[]) => void;
export type Action = [name: string, ...args: Json[]];
/** Each takes the arguments of its action. */
export type Actions = Record<string, (...args: never[]) => unknown>;

export interface DriverConfig extends Config {
  challenges: boolean;
  rooms: boolean;
}

/** An object whose fields the driver knows by name only. */
type AnyObject = Identity & { field: readonly unknown[] };

const departures = ["", "leftView", "unspawned", "destroyed", "notReady", "disconnected"];
const causes = ["", "mispredicted", "lateInputs", "changedByServer", "teleported"];
const ops = ["", "added", "replaced", "removed"];
const generated: Record<string, unknown> = game;

export class Driver {
  readonly client: Client;
  readonly #model: Model;
  readonly #notation: Notation;
  readonly #emit: Emit;
  readonly #actions: Actions;
  #login: Login = {};
  #input: game.PilotInput = { moveX: 0, moveZ: 0, boost: false, turn: 0 };
  #answer: (answer: Uint8Array) => void = () => {};
  #loaded = () => {};

  constructor(model: Model, config: DriverConfig, dialer: (name: string) => Dialer | string, emit: Emit) {
    const rooms = config.rooms ? new RoomClient(game.schema, config) : undefined;
    this.client = rooms?.room ?? new Client(game.schema, config);
    this.#model = model;
    this.#notation = new Notation(model);
    this.#emit = emit;
    this.#actions = { ...this.#clientActions(rooms, dialer), ...(rooms && roomActions(rooms, emit)) };
    if (rooms) followRooms(rooms, emit);
    if (config.challenges) {
      this.client.handleChallenge((challenge) => {
        emit("challenge", toHex(challenge));
        return new Promise((resolve) => {
          this.#answer = resolve;
        });
      });
    }
    this.#followConnection(rooms ?? this.client, dialer);
    this.#followObjects();
    this.#followCalls();
    this.client.predict(game.Pilot, game.PilotInput, {
      sample: () => this.#input,
      step: (...args) => this.#step(...args),
    });
  }

  /** Does an action, and lets the promises that it has settled report. */
  async do([name, ...args]: Action): Promise<void> {
    const act = this.#actions[name];
    if (!act) throw new Error(`unknown action ${name}`);
    try {
      act(...(args as never[]));
    } catch {
      this.#emit("failed");
    }
    await new Promise(setImmediate);
  }

  #step(pilot: game.Pilot, { moveX, moveZ, boost, turn }: game.PilotInput, dt: number): void {
    const { x, y, z } = pilot.localPosition;
    pilot.localPosition = { x: x + moveX * dt, y, z: z + moveZ * dt };
    if (turn) pilot.localYaw = turn * 0.25;
    if (!boost || pilot.fuel <= 0) return;
    pilot.fuel--;
    pilot.charge += 0.5;
    if (this.client.isConnected) this.client.send(game.Note, { serial: pilot.fuel, about: 0 });
  }

  #typeOf(object: Identity): Model["types"][number] {
    return this.#model.types.filter(({ ident }) => object instanceof (generated[ident] as ObjectType))[0];
  }

  #message(name: string, json: Json): [MessageType<unknown>, unknown] {
    const [{ ident, body }] = this.#model.messages.filter((message) => message.name === name);
    return [generated[ident] as MessageType<unknown>, this.#notation.read(body, json)];
  }

  #clientActions(rooms: RoomClient | undefined, dialer: (name: string) => Dialer | string): Actions {
    const { client } = this;
    const outer = rooms ?? client;
    const object = (id: number) => client.get(id) as Identity;
    const vec3 = (json: Json) => this.#notation.read({ kind: "vec3" }, json) as Vec3;
    const failed = (error: unknown) => {
      if (!(error instanceof CloseError)) this.#emit("failed");
      else if (!rooms) this.#disconnected(error);
    };
    return {
      connect: (names: string[]) => outer.connect(names.map(dialer), this.#login).catch(failed),
      login: (route: string, credentials: string) => {
        const login = { route, credentials: fromHex(credentials) };
        new Client(game.schema, login); // refuses it now, as `connect` would later
        this.#login = login;
      },
      tick: () => outer.tick(),
      close: () => outer.close(),
      ready: () => client.ready(),
      answer: (hex: string) => this.#answer(fromHex(hex)),
      loaded: () => this.#loaded(),
      send: (name: string, json: Json) => client.send(...this.#message(name, json)),
      command: (id: number, name: string, json: Json) => client.command(object(id), ...this.#message(name, json)),
      request: (serial: number) => this.#request(serial),
      set: (id: number, name: string, json: Json) => {
        const [field] = this.#typeOf(object(id)).fields.filter((f) => f.name === name);
        Object.assign(object(id), { [propertyOf(field)]: this.#notation.read(field.value, json) });
      },
      move: (id: number, json: Json) => Object.assign(object(id), { position: vec3(json) }),
      teleport: (id: number, json: Json) => object(id).teleport(vec3(json)),
      yaw: (id: number, yaw: Json) => Object.assign(object(id), { yaw: Number(yaw) }),
      rotate: (id: number, json: Json) =>
        Object.assign(object(id), { rotation: this.#notation.read({ kind: "quat" }, json) as Quat }),
      input: (moveX: number, moveZ: number, boost: boolean, turn: number) => {
        this.#input = { moveX, moveZ, boost, turn };
      },
      look: () => this.#look(),
    };
  }

  async #request(serial: number): Promise<void> {
    const emit = this.#emit;
    try {
      const reply = await this.client.request(game.Question, { serial }, game.Note);
      emit("reply", serial, this.#notation.write({ kind: "struct", struct: "Note" }, reply));
    } catch (error) {
      const reason = error instanceof ClientError && error.reason;
      if (error instanceof RequestError) emit("failure", serial, error.code, error.text);
      else if (error instanceof CloseError) emit("unanswered", serial, "closed");
      else if (reason === "requestTimeout") emit("unanswered", serial, "timeout");
      else if (reason === "badReply") emit("unanswered", serial, "other");
      else emit("failed");
    }
  }

  #disconnected({ reason, code, text }: CloseError): void {
    this.#emit("disconnect", reasons.indexOf(reason), code, text);
  }

  #followConnection(outer: RoomClient | Client, dialer: (name: string) => Dialer | string): void {
    const [client, emit] = [this.client, this.#emit];
    client.onConnect(() => emit("connect"));
    client.onDisconnect((reason) => this.#disconnected(reason));
    client.onInterrupt(({ reason }) => emit("interrupt", reasons.indexOf(reason)));
    client.onResume(() => emit("resume"));
    client.onTransfer(() => emit("transfer"));
    client.onScene((scene, ready) => {
      this.#loaded = ready;
      emit("scene", scene);
    });
    outer.handleTransfer((address) => {
      if (address === "nowhere") throw new Error("the game refuses that address");
      return dialer(address);
    });
  }

  #followObjects(): void {
    const [client, emit, notation] = [this.client, this.#emit, this.#notation];
    client.onSpawn(Identity, (spawned) => {
      const [object, id, type] = [spawned as AnyObject, spawned.netId, this.#typeOf(spawned)];
      emit("spawn", id, type.name, object.isBorn);
      for (const field of type.fields) {
        const [property, { name, key, value }] = [propertyOf(field) as "field", field];
        const item = (of: unknown) => (value ? notation.write(value, of) : null);
        const edited = (edit: Edit<unknown, unknown>) => {
          const [old, now] = ["old" in edit ? item(edit.old) : null, "value" in edit ? item(edit.value) : null];
          emit("edit", id, name, ops.indexOf(edit.op), notation.write(key, edit.key), old, now);
        };
        if (field.container === "var")
          object.onChange(property, (now, old) => emit("change", id, name, item(old), item(now)));
        else object.onEdit(property, edited);
      }
    });
    client.onDespawn(Identity, ({ netId }, why) => emit("despawn", netId, departures.indexOf(why)));
    client.onAuthority(Identity, ({ netId }, owned) => emit("authority", netId, owned));
    client.onLocalPlayer(Identity, ({ netId }, local) => emit("player", netId, local));
    client.onCorrection(Identity, ({ netId }, { cause, distance }) =>
      emit("correction", netId, causes.indexOf(cause), distance),
    );
  }

  #followCalls(): void {
    for (const { name, ident, body } of this.#model.messages) {
      const type = generated[ident] as MessageType<unknown>;
      this.client.onMessage(type, (value) => this.#emit("message", name, this.#notation.write(body, value)));
      this.client.onRpc(Identity, type, ({ netId }, value) =>
        this.#emit("rpc", netId, name, this.#notation.write(body, value)),
      );
    }
  }

  #look(): void {
    const [client, notation] = [this.client, this.#notation];
    this.#emit("status", {
      connected: client.isConnected,
      interrupted: client.isInterrupted,
      scene: client.scene,
      tick: client.tickNumber,
      player: client.localPlayer?.netId ?? 0,
      pending: client.pendingSpawns,
      serverTime: client.serverTime / 1000,
      delay: client.interpolationDelay / 1000,
      rtt: client.rtt / 1000,
    });
    for (const object of client.objects(Identity) as AnyObject[]) {
      const { name, fields } = this.#typeOf(object);
      const drawn = client.interpolated(object);
      const valuesOf = (some: typeof fields, read: (property: "field") => unknown) =>
        Object.fromEntries(some.map((f) => [f.name, notation.write(shapeOf(f), read(propertyOf(f) as "field"))]));
      this.#emit("object", object.netId, {
        type: name,
        owned: object.isOwned,
        team: object.team,
        scene: object.scene,
        parent: object.parent?.netId ?? 0,
        position: notation.write({ kind: "vec3" }, object.position),
        rotation: notation.write({ kind: "quat" }, object.rotation),
        drawnPosition: notation.write({ kind: "vec3" }, drawn.position),
        drawnRotation: notation.write({ kind: "quat" }, drawn.rotation),
        fields: valuesOf(fields, (property) => object[property]),
        drawnFields: valuesOf(
          fields.filter((f) => f.interpolated),
          (property) => client.interpolatedField(object, property),
        ),
      });
    }
  }
}
