import type { Point } from "./field";

const travel = 40; // pixels from the centre to a full push
const deadZone = 0.2;

/** A thumb stick. Its centre moves to wherever the thumb comes down. */
export class Stick {
  /** How it is pushed, at most 1 long, or undefined at rest. */
  push: Point | undefined;
  readonly #ring: HTMLElement;
  #grip: { pointer: number; centre: Point } | undefined;

  constructor(ring: HTMLElement) {
    this.#ring = ring;
  }

  grab({ pointerId, clientX: x, clientY: y }: PointerEvent): void {
    if (this.#grip) return;
    this.#grip = { pointer: pointerId, centre: { x, y } };
    const box = this.#ring.getBoundingClientRect();
    this.#ring.style.translate = `${x - box.x - box.width / 2}px ${y - box.y - box.height / 2}px`;
  }

  drag({ pointerId, clientX, clientY }: PointerEvent): void {
    if (pointerId !== this.#grip?.pointer) return;
    const [dx, dy] = [clientX - this.#grip.centre.x, clientY - this.#grip.centre.y];
    const length = Math.hypot(dx, dy);
    const full = Math.max(length, travel);
    this.#set(length < deadZone * travel ? undefined : { x: dx / full, y: dy / full });
  }

  /** Lets go, if that pointer holds the stick or none is named. */
  release(pointer = this.#grip?.pointer): void {
    if (pointer !== this.#grip?.pointer) return;
    this.#grip = undefined;
    this.#ring.style.translate = "";
    this.#set(undefined);
  }

  #set(push: Point | undefined): void {
    this.push = push;
    const knob = this.#ring.querySelector("span");
    if (knob) knob.style.translate = push ? `${push.x * travel}px ${push.y * travel}px` : "";
  }
}
