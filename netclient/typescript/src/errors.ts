/** The reasons by their numbers on the wire. */
export const closeReasons = [
  "unknown",
  "closed",
  "shutdown",
  "kicked",
  "refused",
  "full",
  "version",
  "schema",
  "timeout",
  "tooSlow",
  "protocol",
  "tooLarge",
  "tooFrequent",
  "internal",
  "network",
  "takenOver",
  "transferred",
] as const;

/** Why a connection ended. A reason that a later server adds is `"unknown"`. */
export type CloseReason = (typeof closeReasons)[number];

const describe = (what: string, code: number, text: string) =>
  `${what}${code ? ` (code ${code})` : ""}${text && `: ${text}`}`;

/** The end of a connection, or of an attempt to make one. */
export class CloseError extends Error {
  override readonly name = "CloseError";
  readonly reason: CloseReason;
  /** Detail for people. It may come from the server. */
  readonly text: string;
  /** The game's own code, for a kick or a refusal. */
  readonly code: number;

  constructor(reason: CloseReason, text = "", code = 0) {
    super(describe(reason, code, text));
    this.reason = reason;
    this.text = text;
    this.code = code;
  }
}

/** The failure with which the server's handler answered a request. */
export class RequestError extends Error {
  override readonly name = "RequestError";
  readonly code: number;
  readonly text: string;

  constructor(code: number, text: string) {
    super(describe("the request failed", code, text));
    this.code = code;
    this.text = text;
  }
}

/** Why the client itself could not do what the game asked. */
export type ClientErrorReason =
  "notConnected" | "notSpawned" | "unknownMessage" | "tooLarge" | "requestTimeout" | "badReply";

/** A call that was not sent, or a request without a usable reply. The connection is as it was. */
export class ClientError extends Error {
  override readonly name = "ClientError";
  readonly reason: ClientErrorReason;

  constructor(reason: ClientErrorReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const closeErrorOf = (error: unknown, reason: CloseReason = "protocol"): CloseError =>
  error instanceof CloseError ? error : new CloseError(reason, messageOf(error));

/** Whether a link ended by accident, and not by either side's decision. */
export const linkFailed = ({ reason }: CloseError): boolean => reason === "network" || reason === "timeout";

export function malformed(text: string): never {
  throw new CloseError("protocol", text);
}

export function tooLarge(text: string): never {
  throw new CloseError("tooLarge", text);
}
