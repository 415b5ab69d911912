// The messages between a client and a lobby or its rooms.

import type { Shape } from "../pack/shape.js";
import { defineMessage } from "../state/schema.js";

/** The game's own description of a room, such as a mode, a map or a name. */
export type RoomData = Readonly<Record<string, string>>;

/** A room at one moment. */
export interface RoomInfo {
  readonly id: string;
  /** Lets others join a private room. A public room has none. */
  readonly code: string;
  readonly seats: number;
  /** The seats that are taken, or reserved for somebody on the way. */
  readonly players: number;
  /** The players who have readied up. */
  readonly ready: number;
  readonly locked: boolean;
  readonly started: boolean;
  readonly data: RoomData;
}

/** Asks for a room. What is left out takes the server's default. */
export interface RoomOptions {
  readonly seats?: number;
  /** Keeps the room out of lists and matchmaking. Others join it by its code. */
  readonly private?: boolean;
  readonly data?: RoomData;
}

/** Selects rooms to list. An empty one selects all that are public. */
export interface RoomFilter {
  /** The rooms that have all of these keys, with these values. */
  readonly data?: RoomData;
  /** The rooms that are not locked, and have seats for the client and the party that it leads. */
  readonly open?: boolean;
  /** The rooms in which the user has a seat, private ones included. */
  readonly mine?: boolean;
  /** The `next` of the page before. */
  readonly after?: bigint;
}

/** A part of a list of rooms, oldest first. */
export interface RoomPage {
  readonly rooms: readonly RoomInfo[];
  /** The `after` of the next page, or 0 if this is the last. */
  readonly next: bigint;
}

/** A group of clients that take their seats together. */
export interface Party {
  /** Lets others join it. */
  readonly code: string;
  readonly members: number;
  /** This client leads it. */
  readonly leader: boolean;
}

export interface Seat {
  readonly room: string;
  readonly ticket: string;
  /** Where the room is, if not at the lobby's address. */
  readonly address: string;
}

/** The codes of a `RequestError` or a `CloseError` that come from a lobby or a room. */
export const LobbyReason = {
  notFound: -1000,
  full: -1001,
  locked: -1002,
  tooManyRooms: -1003,
  tooManySeats: -1004,
  tooFrequent: -1005,
  invalid: -1006,
  internal: -1007,
  noSeat: -1008,
  replaced: -1009,
  notReady: -1010,
  unavailable: -1011,
} as const;

type Fields<T> = Record<keyof T, Shape>;

// These two marks let a bundler leave the messages out of a game that has no rooms.
/* @__NO_SIDE_EFFECTS__ */
const struct = (fields: Record<string, Shape>): Shape => ({
  struct: Object.entries(fields).map(([key, shape]) => [key, key, shape, { omitEmpty: true }]),
});

/* @__NO_SIDE_EFFECTS__ */
const message = <T>(name: string, fields: Fields<T>) => defineMessage<T>(`kagami.rooms.${name}`, struct(fields));

const data: Shape = { record: "string" };
const options: Fields<RoomOptions> = { seats: "int32", private: "bool", data };
const info: Fields<RoomInfo> = {
  id: "string",
  code: "string",
  seats: "int32",
  players: "int32",
  ready: "int32",
  locked: "bool",
  started: "bool",
  data,
};

export const List = message<RoomFilter>("list", { data, open: "bool", mine: "bool", after: "uint64" });
export const Create = message<RoomOptions>("create", options);
export const JoinOrCreate = message<RoomOptions>("joinOrCreate", options);
export const Join = message<{ id: string }>("join", { id: "string" });
export const JoinByCode = message<{ code: string }>("joinByCode", { code: "string" });
export const CreateParty = message<object>("createParty", {});
export const JoinParty = message<{ code: string }>("joinParty", { code: "string" });
export const LeaveParty = message<object>("leaveParty", {});
export const Cancel = message<{ ticket: string }>("cancel", { ticket: "string" });
export const Page = message<RoomPage>("page", { rooms: { array: struct(info) }, next: "uint64" });
export const Party = message<Party>("party", { code: "string", members: "int32", leader: "bool" });
export const Seat = message<Seat>("seat", { room: "string", ticket: "string", address: "string" });
export const Ready = message<{ ready: boolean }>("ready", { ready: "bool" });
export const Status = message<RoomInfo>("status", info);
