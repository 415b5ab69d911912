import { ClientError } from "../errors.js";
import { unpack } from "../pack/decode.js";
import { pack } from "../pack/encode.js";
import type { Shape } from "../pack/shape.js";
import { checkMessage, type MessageType } from "../state/schema.js";
import type { Call } from "../wire/frame.js";
import { FORM_MESSAGE, FORM_OBJECT, FORM_REQUEST, IN_CALL, IN_UNRELIABLE_CALL } from "../wire/protocol.js";
import type { Core } from "./core.js";
import type { QueuedCall } from "./events.js";
import { transmit } from "./outbox.js";
import type { Session } from "./session.js";
import { beginStamped } from "./stamp.js";
import { sendWrites } from "./writes.js";

/** Returns the session, or throws if the client is not connected. */
export function connected({ session }: Core): Session {
  if (!session?.connected) throw new ClientError("notConnected", "the client is not connected");
  return session;
}

export function sendCall<T>(s: Session, form: number, target: number, type: MessageType<T>, body: T): void {
  checkMessage(type, "the message");
  const { name, shape, unreliable } = type;
  if (s.replaying) {
    if (form === FORM_REQUEST) throw new TypeError("a step cannot make a request in a replay: check isReplaying");
    return; // the step has had its turn to send
  }
  const number = s.binding.numbers.get(name);
  if (number === undefined) throw new ClientError("unknownMessage", `the server does not know the message ${name}`);
  const reliable = !unreliable || form === FORM_REQUEST;
  if (reliable) sendWrites(s); // so that the handler sees them
  const out = beginStamped(s, reliable ? IN_CALL : IN_UNRELIABLE_CALL).uvar(number * 4 + form);
  if (form !== FORM_MESSAGE) out.uvar(target);
  if (out.bytes(pack(shape, body, name)).length > s.binding.inputBytes) {
    throw new ClientError(
      "tooLarge",
      `${name} takes ${out.length} bytes, and the server accepts ${s.binding.inputBytes}`,
    );
  }
  transmit(s, out.finish(), reliable);
}

/** Puts a call in the event queue. It returns false for an RPC whose object the client does not hold. */
export function queueCall(s: Session, call: Call): boolean {
  const target = call.form === FORM_OBJECT ? s.held(call.target) : undefined;
  if (call.form === FORM_OBJECT && !target?.object) return target !== undefined;
  s.events.calls.push({ call, target });
  return true;
}

export function dispatchCall(s: Session, { call, target }: QueuedCall): void {
  const name = s.binding.messages[call.message];
  if (call.form >= FORM_REQUEST) {
    s.requests.answer(call, name);
    return;
  }
  // Each listener gets a value of its own. A malformed body ends the session, and gives undefined.
  const decode = (shape: Shape) => {
    try {
      return unpack(shape, call.body);
    } catch (error) {
      s.end(error);
      return undefined;
    }
  };
  s.core.onCall.get(name)?.emit(s.report, decode, target?.object);
}
