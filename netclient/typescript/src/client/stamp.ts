import { clamp } from "../lists.js";
import { payload, type Writer } from "../wire/writer.js";
import type { Session } from "./session.js";

/** The parts into which a stamp divides a tick. */
const STAMP_UNIT = 256;

/** Starts a call, an acknowledgement or an input. For a server that rewinds, it says what the client is showing. */
export function beginStamped(s: Session, kind: number): Writer {
  const out = payload(kind);
  if (!s.binding.stamps) return out;
  const seen = s.timeline?.seen ?? s.tick;
  const behind = Math.round((seen - s.clock.moment) * STAMP_UNIT);
  return out.u16(s.serverTick(seen)).svar(clamp(behind, -(2 ** 31), 2 ** 31 - 1));
}
