import { CloseError, type Dialer, type Link, type Packet, type Quality } from "@kagami/client";

/** What happens on a fake network. */
export interface LinkEvents {
  dial?(name: string): void;
  send?(link: FakeLink, payload: Uint8Array, reliable: boolean): void;
  close?(link: FakeLink, reason: CloseError): void;
}

/** Links that go nowhere, on a clock that the test sets. A dialer encrypts if its name starts with "tls". */
export class FakeNetwork {
  time = 0;
  readonly links: FakeLink[] = [];
  readonly events: LinkEvents;

  constructor(events: LinkEvents = {}) {
    this.events = events;
  }

  dialer(name: string): Dialer {
    return {
      encrypted: name.startsWith("tls"),
      dial: (wake) => {
        const link = new FakeLink(this, this.links.length, wake);
        this.links.push(link);
        this.events.dial?.(name);
        return link;
      },
    };
  }
}

export class FakeLink implements Link {
  readonly number: number;
  readonly wake: () => void;
  queued = 0;
  silence = 0;
  reason: CloseError | undefined;
  readonly #network: FakeNetwork;
  #packets: Packet[] = [];

  constructor(network: FakeNetwork, number: number, wake: () => void) {
    this.#network = network;
    this.number = number;
    this.wake = wake;
  }

  deliver(payload: Uint8Array, arrived = this.now()): void {
    this.#packets.push({ payload, arrived });
  }

  end(reason = new CloseError("network")): void {
    this.reason ??= reason;
  }

  now(): number {
    return this.#network.time;
  }

  quality(): Quality {
    return { rtt: 0, jitter: 0, backlogBytes: 0, backlog: 0, silence: this.silence };
  }

  send(payload: Uint8Array, reliable: boolean): void {
    if (!this.reason) this.#network.events.send?.(this, payload, reliable);
  }

  flush(): void {}

  receive(): Packet | CloseError | undefined {
    return this.#packets.shift() ?? this.reason;
  }

  close(reason: CloseError): void {
    this.#packets = [];
    if (!this.reason) this.#network.events.close?.(this, reason);
    this.end(reason);
  }
}

export const toHex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");
export const fromHex = (hex: string): Uint8Array => new Uint8Array(Buffer.from(hex.replaceAll(" ", ""), "hex"));
