// Says whether what the page shows is live and, if it is not, why.

import { RequestError } from "./api.js";
import { byId, show } from "./dom.js";
import { count, decimal } from "./format.js";
import { picks } from "./picks.js";
import { total } from "./rates.js";

/** @import { Rates } from "./rates.js" */
/** @typedef {{word: string, tone: "yes" | "warn" | "no", detail?: string, stale?: boolean}} State */

/** An answer is late after silenceMillis, or after lateTicks of a server whose ticks are longer. */
const silenceMillis = 1500,
  lateTicks = 2.5;
/** The handler reports a game that does not tick sooner than this. */
const reportMillis = 4500;
const laggingShare = 0.9;
const newsMillis = 12_000;

/** @type {(error: unknown) => State} */
function stateOf(error) {
  /** @type {(word: string, detail: string) => State} */
  const failed = (word, detail) => ({ word, detail, tone: "no", stale: true });
  if (!(error instanceof RequestError)) return failed("failed", `The page could not use the answer: ${error}`);
  switch (error.status) {
    case 0:
      return failed(
        "stopped",
        `Nothing answers at ${location.host}. The server has stopped, or cannot be reached. The page goes on by itself when it is back.`,
      );
    case 410:
      if (!picks.server) return failed("gone", "No room or zone runs here now.");
      return failed("gone", `${picks.server} does not run here now. It may have ended, or moved to another node.`);
    case 429:
      return failed("busy", "Too many people are looking at once. The page keeps trying.");
    case 503:
      if (error.message.includes("closed")) return failed("closed", "The server is closed.");
      if (error.message.includes("not ticking"))
        return failed(
          "not ticking",
          "The process answers, but its game has not ticked for 3 s. It may be stuck, paused or very slow.",
        );
  }
  return failed("failed", `Status ${error.status}: ${error.message}`);
}

export class Status {
  /** The tick at which the user has paused the page, and that of the details since. @type {{at: number, details: number} | undefined} */
  paused;
  /** @type {State} */
  #last = { word: "connecting", tone: "warn" };
  /** Since when a request has had no answer. @type {number | undefined} */
  #askedAt;
  #tickMillis = 0;
  #news = { text: "", until: 0 };

  constructor() {
    setInterval(() => this.show(), 250);
  }

  asking() {
    this.#askedAt ??= performance.now();
  }

  /** Forgets the server that the page has left. */
  reset() {
    this.#askedAt = undefined;
    this.#last = { word: "connecting", tone: "warn", stale: true };
    this.tell("");
  }

  /** @param {Snapshot} shot @param {Rates | undefined} rates */
  answered(shot, rates) {
    const wanted = 1e9 / shot.TickLength;
    this.#askedAt = undefined;
    this.#tickMillis = 1e3 / (rates?.ticks || wanted);
    this.#last = { word: "live", tone: "yes" };
    if (rates && rates.seconds >= 1 && rates.ticks < laggingShare * wanted) {
      const cause =
        total(rates.phases) > shot.TickLength ? "Its ticks are over budget." : "The time is lost between its ticks.";
      const detail = `The server plays ${decimal(Number(rates.ticks.toPrecision(2)))} of its ${Math.round(wanted)} ticks a second. ${cause}`;
      this.#last = { word: "lagging", tone: "warn", detail };
    }
    this.show();
  }

  /** @param {unknown} error */
  failed(error) {
    if (error instanceof DOMException) return; // the request was given up, so the silence goes on
    this.#askedAt = undefined;
    this.#last = stateOf(error);
    this.show();
  }

  /** Shows some news for a while. @param {string} text */
  tell(text) {
    this.#news = { text, until: performance.now() + newsMillis };
    this.show();
  }

  /** @returns {State} */
  #state() {
    const waited = performance.now() - (this.#askedAt ?? Infinity),
      failing = this.#last.tone === "no";
    if (waited > (failing ? reportMillis : Math.max(silenceMillis, lateTicks * this.#tickMillis))) {
      const detail = `No answer for ${Math.floor(waited / 1e3)} s. The server may be paused in a debugger. What you see is from before that.`;
      return { word: "no answer", tone: "no", detail, stale: true };
    }
    if (!this.paused || failing) return this.#last;
    const { at, details } = this.paused,
      later = details > at ? ` The details are of tick ${count(details)}.` : "";
    return {
      word: "paused",
      tone: "warn",
      detail: `The page is paused at tick ${count(at)}, and the game goes on.${later}`,
    };
  }

  show() {
    const { word, tone, detail, stale = false } = this.#state();
    show("status", word);
    show("notice", [performance.now() < this.#news.until && this.#news.text, detail].filter(Boolean).join(" "));
    byId("status", HTMLElement).className = tone;
    document.body.classList.toggle("stale", stale);
  }
}
