import { tooLarge } from "../errors.js";
import { MAX_FRAME_BYTES, OUT_FRAGMENT, OUT_LAST_FRAGMENT } from "./protocol.js";
import { Writer } from "./writer.js";

/** Joins the fragments of a server's large payloads. */
export class Assembler {
  #joined = new Writer();

  /** Takes the next payload as it arrived, and returns a whole one unless more fragments are to come. */
  add(payload: Uint8Array): Uint8Array | undefined {
    if (payload[0] !== OUT_FRAGMENT && payload[0] !== OUT_LAST_FRAGMENT) return payload;
    const joined = this.#joined;
    if (joined.length + payload.length - 1 > MAX_FRAME_BYTES) tooLarge(`a frame of over ${MAX_FRAME_BYTES} bytes`);
    joined.raw(payload.subarray(1));
    if (payload[0] === OUT_FRAGMENT) return undefined;
    this.#joined = new Writer();
    return joined.finish();
  }
}
