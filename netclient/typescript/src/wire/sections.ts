// The sections that can be read without knowing what the client holds.

import { malformed } from "../errors.js";
import { clamp } from "../lists.js";
import { fromUtf8 } from "../platform.js";
import type { Call, ExactState, Status, TransferOrder } from "./frame.js";
import { readTicket } from "./handshake.js";
import { FORM_FAILURE, FORM_MESSAGE, MAX_PLACE_BYTES, MAX_PREDICTED } from "./protocol.js";
import { Reader } from "./reader.js";

export const MAX_COUNT = 2 ** 31 - 1;
const MAX_TRANSFER_TIMEOUT = 60_000;

export function readNotReady(r: Reader): NonNullable<Status["notReady"]> {
  const sceneCounter = r.uvar();
  return { sceneCounter, scene: r.more ? r.text() : undefined, counter: r.more ? r.uvar() : sceneCounter };
}

/** Reads calls to the end, for a server with so many messages. */
export function readCalls(r: Reader, messages: number): Call[] {
  const calls: Call[] = [];
  while (r.more) {
    const form = r.peek() & 3;
    const call = { form, message: r.uvar(2), target: form === FORM_MESSAGE ? 0 : r.uvar(), body: r.bytes() };
    if (form === FORM_FAILURE) new Reader(call.body).svar();
    else if (call.message >= messages) malformed(`there is no message ${call.message}`);
    calls.push(call);
  }
  return calls;
}

export function readPrediction(r: Reader): NonNullable<Status["prediction"]> {
  const head = r.below(MAX_COUNT, "the count of consumed inputs");
  const slack = clamp(r.svar(), -32768, 32767);
  const states: ExactState[] = [];
  while (r.more) {
    if (states.length === MAX_PREDICTED) malformed(`exact states of over ${MAX_PREDICTED} objects`);
    const [id, causes, mask] = [r.uvar(), r.byte(), r.byte()];
    states.push({ id, causes, numbers: Array.from({ length: 8 }, (_, i) => ((mask >> i) & 1 ? r.f64() : 0)) });
  }
  return { consumed: head >> 1, disturbed: (head & 1) !== 0, slack, states };
}

/** Reads one part of where a transfer or a redirect leads. */
export const readPlace = (r: Reader): Uint8Array =>
  r.bytes(r.below(MAX_PLACE_BYTES + 1, "the length of an address, a route or credentials"));

export function readTransfer(r: Reader): TransferOrder {
  const [number, ticket] = [r.uvar(), readTicket(r)];
  const place = () => (ticket ? fromUtf8(readPlace(r)) : "");
  return {
    number,
    ticket,
    address: place(),
    route: place(),
    timeout: ticket ? r.below(MAX_TRANSFER_TIMEOUT + 1, "a transfer's time-out") : 0,
  };
}
