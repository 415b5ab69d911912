// A scripted server of the type `hero`, on the bytes of the whole session in docs/wire.md.

import { Client, type Config, defineMessage, defineType, type Identity } from "@kagami/client";
import { FakeNetwork, fromHex, toHex } from "./links.js";

export interface Hero extends Identity {
  readonly hp: number;
  aim: number;
  readonly bag: readonly string[];
  readonly keys: ReadonlyMap<number, number>;
}

export const Hero = defineType<Hero>("hero", {
  ownerMoves: true,
  fields: {
    hp: { name: "HP", value: "int32" },
    aim: { name: "Aim", value: "float32", ownerWrites: true },
    bag: { name: "Bag", list: true, value: "string" },
    keys: { name: "Keys", key: "uint8", value: "int16" },
  },
});
export const Hit = defineMessage<{ n: number }>("hit", { struct: [["n", "N", "int32"]] });
export const Ping = defineMessage<boolean>("ping", "bool", { unreliable: true });
export const schema = { types: [Hero] };

export const WELCOME = `01 01 01 1e 00 7b14ae47e17a843f 808004 00 00 01 04 6865726f 04 04 02 4850 04000000 03 41696d 0b000004 \
03 426167 11000f01 04 4b657973 12060302 02 03 686974 04 70696e67`;
/** Hero 1 is born with 100 HP and an axe, and is the client's player. */
export const JOIN = "02 00 030b0002010511c8018f03c801 04020103 0509001006010003617865 0606010002010202 070101 090100";
/** Its HP falls by 7, and a `hit` of 7 comes as an RPC. */
export const HURT = "02 01 0600040d 00 080701010481a14e07";
export const EMPTY = "02";

export class Game {
  readonly sent: string[] = [];
  readonly network = new FakeNetwork({ send: (_, payload) => this.sent.push(toHex(payload)) });
  readonly client: Client;

  constructor(config?: Config) {
    this.client = new Client(schema, { manualTick: true, ...config });
  }

  /** Connects, and gives the client its player. */
  join(): Hero {
    void this.client.connect(this.network.dialer("server"));
    this.receive(WELCOME, JOIN);
    return this.client.localPlayer as Hero;
  }

  /** Delivers payloads a tick apart, and ticks the client after each. */
  receive(...payloads: (string | Uint8Array)[]): void {
    for (const payload of payloads) {
      this.network.time += 1000 / 30;
      this.network.links.at(-1)?.deliver(typeof payload === "string" ? fromHex(payload) : payload);
      this.client.tick();
    }
  }
}
