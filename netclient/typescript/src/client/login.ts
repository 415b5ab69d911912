import { CloseError, closeErrorOf, malformed, messageOf, tooLarge } from "../errors.js";
import { fromUtf8, toUtf8 } from "../platform.js";
import { IN_ANSWER, MAX_CHALLENGES, MAX_HELLO_BYTES, MAX_REDIRECTS } from "../wire/protocol.js";
import type { Reader } from "../wire/reader.js";
import { readPlace } from "../wire/sections.js";
import { payload } from "../wire/writer.js";
import { dialersTo, dialOrFallBack } from "./dial.js";
import { transmit } from "./outbox.js";
import type { Session } from "./session.js";

export function handleChallenge(s: Session, challenge: Uint8Array): void {
  const [link, round] = [s.link, ++s.challenges];
  const handler = s.core.challengeHandler;
  if (round > MAX_CHALLENGES || challenge.length > MAX_HELLO_BYTES) {
    tooLarge(`challenge ${round} of a login has ${challenge.length} bytes`);
  }
  if (!handler)
    throw new CloseError("refused", "the server's login asks a challenge, and the client has no handleChallenge");
  const current = () => link === s.link && round === s.challenges && !s.admitted;
  const fail = (error: unknown) => {
    if (current()) s.end(new CloseError("closed", `the challenge has no answer: ${messageOf(error)}`));
  };
  const answer = (given: Uint8Array | string) => {
    const bytes = toUtf8(given);
    if (!current()) return;
    if (bytes.length > MAX_HELLO_BYTES) s.end(new CloseError("tooLarge", `an answer of ${bytes.length} bytes`));
    else transmit(s, payload(IN_ANSWER).raw(bytes).finish());
  };
  try {
    const result = handler(challenge);
    if (typeof result === "string" || result instanceof Uint8Array) answer(result);
    else Promise.resolve(result).then(answer).catch(fail);
  } catch (error) {
    fail(error);
  }
}

/** Takes the word of a server that has logged the client in, and leaves it to another to admit it. */
export function handleRedirect(s: Session, r: Reader): void {
  const [address, route, credentials] = [fromUtf8(readPlace(r)), fromUtf8(readPlace(r)), readPlace(r)];
  if (++s.redirects > MAX_REDIRECTS) malformed(`over ${MAX_REDIRECTS} redirects`);
  try {
    s.dialers = dialersTo(s.core, s.dialers, address);
  } catch (error) {
    throw closeErrorOf(messageOf(error), "refused");
  }
  if (s.reason) return; // the handler has closed the client
  s.link.close(new CloseError("transferred"));
  s.login = { ...s.login, route, credentials };
  dialOrFallBack(s);
}
