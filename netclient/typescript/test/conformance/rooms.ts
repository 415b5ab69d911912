import {
  CloseError,
  type Party,
  RequestError,
  type RoomClient,
  type RoomFilter,
  type RoomOptions,
} from "@kagami/client";
import type { Actions, Emit } from "./driver.js";

function lobbyReasonOf(error: unknown): number {
  const code = error instanceof RequestError || error instanceof CloseError ? error.code : 0;
  return code <= -1000 && code >= -1099 ? code : 0;
}

export function followRooms(rooms: RoomClient, emit: Emit): void {
  rooms.onEnter((info) => emit("enter", { ...info }));
  rooms.onEnterFailed((error) => emit("notEntered", lobbyReasonOf(error)));
  rooms.onInfo((info) => emit("info", { ...info }));
  rooms.onStart(() => emit("start"));
  rooms.onParty((party) => emit("party", { code: "", members: 0, leader: false, ...party }));
}

export function roomActions(rooms: RoomClient, emit: Emit): Actions {
  const refused = (error: unknown) => emit("refused", lobbyReasonOf(error));
  const joined = (party: Party) => emit("joined", { ...party });
  const heardByListener = () => {};
  return {
    list: (filter: RoomFilter) =>
      rooms.list(filter).then(
        (page) =>
          emit(
            "page",
            page.rooms.map((info) => ({ ...info })),
          ),
        refused,
      ),
    create: (options: RoomOptions) => rooms.create(options).catch(heardByListener),
    joinOrCreate: (options: RoomOptions) => rooms.joinOrCreate(options).catch(heardByListener),
    join: (id: string) => rooms.join(id).catch(heardByListener),
    joinByCode: (code: string) => rooms.joinByCode(code).catch(heardByListener),
    createParty: () => rooms.createParty().then(joined, refused),
    joinParty: (code: string) => rooms.joinParty(code).then(joined, refused),
    setReady: (ready: boolean) => rooms.setReady(ready),
    leave: () => rooms.leave(),
    leaveParty: () => rooms.leaveParty(),
  };
}
