import { CloseError, malformed } from "../errors.js";
import {
  CAP_CURRENT,
  IN_HELLO,
  MAX_FIELDS,
  MAX_INPUT_BYTES,
  MAX_SCHEMA_NAMES,
  OUT_RESUMED,
  OUT_WELCOME,
  VERSION,
} from "./protocol.js";
import { Reader } from "./reader.js";
import { payload } from "./writer.js";

const TICKET_BYTES = 16;
const MAX_TICK_RATE = 1000;
const MAX_RESUME_WINDOW = 24 * 60 * 60 * 1000;

export interface Hello {
  route: string;
  version: string;
  credentials: Uint8Array | string;
  /** To resume, or to follow a transfer. */
  ticket?: Uint8Array | undefined;
}

export function encodeHello({ route, version, credentials, ticket }: Hello, tick = 0): Uint8Array {
  const out = payload(IN_HELLO).uvar(VERSION).uvar(CAP_CURRENT).bytes(route).bytes(version).bytes(credentials);
  return (ticket ? out.bytes(ticket).uvar(tick) : out).finish();
}

export interface FieldSpec {
  name: string;
  /** The kinds of the field, of a collection's keys, and of its values. */
  layout: number[];
  flags: number;
}

export interface TypeSpec {
  name: string;
  flags: number;
  fields: FieldSpec[];
}

export interface Welcome {
  tickRate: number;
  plane: number;
  quantum: number;
  inputBytes: number;
  tick: number;
  scene: string;
  types: TypeSpec[];
  messages: string[];
  ticket: Uint8Array | undefined;
  resumeWindow: number;
}

/** Reads a ticket. One that is empty or all zeros is none. */
export function readTicket(r: Reader): Uint8Array | undefined {
  const bytes = r.bytes();
  if (bytes.length && bytes.length !== TICKET_BYTES) malformed(`a ticket of ${bytes.length} bytes`);
  return bytes.some((byte) => byte) ? bytes.slice() : undefined;
}

function readList<T>(r: Reader, most: number, what: string, read: () => T): T[] {
  return Array.from({ length: r.below(most + 1, `the number of ${what}`) }, read);
}

export function parseWelcome(bytes: Uint8Array): Welcome {
  const r = new Reader(bytes);
  if (r.byte() !== OUT_WELCOME) malformed(`the first payload has kind ${bytes[0]}`);
  const version = r.uvar();
  if (version !== VERSION) throw new CloseError("version", `protocol ${version} meets protocol ${VERSION}`);
  if (!(r.bigUvar() & BigInt(CAP_CURRENT))) throw new CloseError("version", "the server's Kagami is too old");
  const readField = () => ({ name: r.text(), layout: [r.byte(), r.byte(), r.byte()], flags: r.byte() });
  const readType = () => ({ name: r.text(), flags: r.byte(), fields: readList(r, MAX_FIELDS, "fields", readField) });
  const welcome: Welcome = {
    tickRate: r.below(MAX_TICK_RATE + 1, "the tick rate"),
    plane: r.below(2, "the plane"),
    quantum: r.f64(),
    inputBytes: r.below(MAX_INPUT_BYTES + 1, "the input limit"),
    tick: r.uvar(),
    scene: r.text(),
    types: readList(r, MAX_SCHEMA_NAMES, "types", readType),
    messages: readList(r, MAX_SCHEMA_NAMES, "messages", () => r.text()),
    ticket: undefined,
    resumeWindow: 0,
  };
  const { tickRate, quantum } = welcome;
  if (!(tickRate && quantum >= 1e-6 && quantum <= 1e6)) malformed(`tick rate ${tickRate} with quantum ${quantum}`);
  if (r.more) {
    welcome.ticket = readTicket(r);
    welcome.resumeWindow = r.below(MAX_RESUME_WINDOW + 1, "the resume window");
  }
  return welcome;
}

/** Reads the answer to a hello that has a ticket. Without the next ticket, the session is over. */
export function parseResumed(bytes: Uint8Array): { ticket: Uint8Array | undefined; received: number } {
  const r = new Reader(bytes);
  if (r.byte() !== OUT_RESUMED) malformed(`the answer to a resume has kind ${bytes[0]}`);
  return { ticket: readTicket(r), received: r.uvar() };
}
