// Keeps the page in step with the server: asks for what is picked, and hands each answer to the panels.

import { getServers, getSnapshot } from "./api.js";
import { showConn } from "./conn.js";
import { ConnTable } from "./conns.js";
import { byId, show } from "./dom.js";
import { showHeader } from "./header.js";
import { WorldMap } from "./map.js";
import { showObject } from "./object.js";
import { blank, picks, savePicks } from "./picks.js";
import { RateWindow } from "./rates.js";
import { Status } from "./status.js";
import { TickChart } from "./ticks.js";
import { showMapTools, showServers } from "./tools.js";
import { showTraffic } from "./traffic.js";
import { showWhy } from "./why.js";

/** @import { Picks } from "./picks.js" */
/** @import { Rates } from "./rates.js" */

const pollMillis = 200,
  retryMillis = 1000,
  listMillis = 2000,
  saveMillis = 300;

/** @param {number} millis */
const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

export class Session {
  status = new Status();
  map = new WorldMap(byId("map", HTMLCanvasElement), {
    onMove: () => this.#moved(),
    onPick: (object) => this.choose({ object }),
  });
  /** @type {ServerList} */
  servers = { Total: 0, Matches: 0 };

  #window = new RateWindow();
  #ticks = new TickChart();
  #table = new ConnTable();
  /** @type {Snapshot | undefined} */
  #shot;
  /** @type {Rates | undefined} */
  #rates;
  /** The area that the map's dots were taken from. */
  #area = this.map.camera.area;
  /** What to do with the next snapshot, once. @type {((shot: Snapshot) => void) | undefined} */
  #arrival;
  /** Counts the choices, so that the answer to an earlier one is not shown. */
  #choices = 0;
  #listedAt = -Infinity;
  #saving = 0;
  #request = new AbortController();
  #wake = () => {};

  /** @param {Partial<Picks>} choice @param {(shot: Snapshot) => void} [then] */
  choose(choice, then) {
    if (choice.scene !== undefined && choice.scene !== picks.scene) this.setPaused(false);
    Object.assign(picks, choice);
    savePicks();
    byId("from", HTMLInputElement).value = picks.from ? String(picks.from) : "";
    this.#arrival = then;
    this.#choices++;
    this.#wake();
  }

  /** Leaves all of the last server behind. @param {Partial<Picks>} choice @param {(shot: Snapshot) => void} [then] */
  changeServer(choice, then) {
    this.setPaused(false);
    this.status.reset();
    this.#request.abort();
    this.#shot = undefined;
    this.map.update(undefined, "");
    for (const id of ["figures", "total", "traffic", "conns", "listing", "conn", "why", "object", "caption"]) show(id);
    this.choose({ ...blank, ...choice }, then);
    this.listServers();
  }

  listServers() {
    this.#listedAt = -Infinity;
    this.#wake();
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    const tick = this.#shot?.Stats.Ticks;
    if (!paused && this.status.paused) this.#wake();
    this.status.paused = paused && tick !== undefined ? { at: tick, details: tick } : undefined;
    if (this.status.paused) this.#choices++;
    show("pause", this.status.paused ? "Resume" : "Pause");
    this.status.show();
  }

  /** @param {Snapshot} shot */
  fit({ Map: { Extent } }) {
    if (Extent) this.map.move((camera) => camera.fit(Extent));
  }

  /** @param {Place | undefined} place @param {Snapshot} shot */
  goTo(place, shot) {
    if (!place) return;
    if (place.Scene !== picks.scene) this.choose({ scene: place.Scene });
    this.map.move((camera) => camera.reveal(place, shot.Map));
  }

  /** Shows the last snapshot again, after the user has expanded something. */
  showPanels() {
    const shot = this.#shot;
    if (!shot) return;
    showTraffic(shot, this.#rates);
    this.#table.show(shot, this.#rates);
    showConn(shot, this.#rates);
    showWhy(shot);
    showObject(shot);
  }

  /** A paused map keeps its dots. One that has only a density is taken anew, or one could never zoom in. */
  get #keepsDots() {
    return this.status.paused !== undefined && !this.map.shot?.Map.Density;
  }

  #moved() {
    const { x, y, scale } = this.map.camera;
    Object.assign(picks, { x: Number(x.toFixed(4)), y: Number(y.toFixed(4)), scale: Number(scale.toPrecision(5)) });
    clearTimeout(this.#saving);
    this.#saving = setTimeout(savePicks, saveMillis); // browsers limit how often the address may change
    if (!this.#keepsDots) this.#wake();
  }

  async run() {
    if (picks.scale) this.map.camera.look(picks.x, picks.y, picks.scale);
    this.choose({});
    for (;;) {
      if (document.hidden)
        await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
      const woken = new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
      });
      try {
        await this.#refresh();
        await Promise.all([sleep(pollMillis / 3), Promise.race([woken, sleep(pollMillis)])]);
        if (this.status.paused) await woken;
      } catch (error) {
        this.status.failed(error);
        this.#window.clear();
        await Promise.race([woken, sleep(retryMillis)]);
      }
    }
  }

  async #refresh() {
    this.#request = new AbortController();
    const { signal } = this.#request;
    this.status.asking();
    if (performance.now() - this.#listedAt > listMillis) await this.#refreshServers(signal);
    const choices = this.#choices,
      area = this.#keepsDots ? this.#area : this.map.camera.area;
    const shot = await getSnapshot(this.#query(area), signal);
    if (shot.Run !== picks.run) this.#adoptRun(shot.Run);
    const rates = this.#window.add(shot);
    this.status.answered(shot, rates);
    if (choices !== this.#choices) return;
    this.#area = area;
    this.#present(shot, rates);
    const then = this.#arrival;
    this.#arrival = undefined;
    then?.(shot);
    if (!picks.scale) this.#open(shot);
  }

  /** @param {AbortSignal} signal */
  async #refreshServers(signal) {
    const find = byId("find", HTMLInputElement).value;
    this.#listedAt = performance.now();
    this.servers = await getServers(find, signal);
    const [first] = this.servers.Names ?? [];
    if (first && !picks.server && !this.servers.Names?.includes("")) this.choose({ server: first });
    showServers(this.servers, find !== "");
  }

  /** @param {Rect} area */
  #query({ Left: left, Right: right, Bottom: bottom, Top: top }) {
    const { server, run, scene, conn, object, from, order } = picks;
    const values = Object.entries({ server, run, scene, conn, object, from, order, left, right, bottom, top });
    const rows = this.#table.rowsToKeep().map((id) => ["row", id]);
    return new URLSearchParams([...values, ...rows].map((entry) => entry.map(String)));
  }

  /** @param {string} run */
  #adoptRun(run) {
    if (picks.run) {
      const picked = picks.conn || picks.object;
      this.status.tell(
        `The server has restarted.${picked ? " Its ids now mean other things, so your picks were cleared." : ""}`,
      );
      this.setPaused(false);
      this.choose({ conn: 0, object: 0, from: 0 });
    }
    picks.run = run;
    savePicks();
  }

  /** @param {Snapshot} shot @param {Rates | undefined} rates */
  #present(shot, rates) {
    const { paused } = this.status;
    if (paused) paused.details = shot.Stats.Ticks;
    else {
      this.#rates = rates;
      showHeader(shot, rates);
      this.#ticks.add(shot, rates);
    }
    if (this.#keepsDots) this.map.updatePicks(shot);
    else {
      this.map.update(shot, picks.scene);
      showMapTools(shot, this.map.camera);
    }
    this.#shot = shot;
    this.showPanels();
  }

  /** Starts with the whole of the busiest scene. @param {Snapshot} shot */
  #open(shot) {
    const [scene, objects] = Object.entries(shot.Map.Scenes).reduce((a, b) => (b[1] > a[1] ? b : a));
    if (objects > 0 && scene !== picks.scene && !picks.object) this.choose({ scene });
    else this.fit(shot);
  }
}
