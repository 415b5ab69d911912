// Keys, the mouse and two thumb sticks.
import { byId, find } from "./dom";
import { canvas, toScreen } from "./draw/camera";
import type { Point } from "./field";
import type { Input } from "./game.gen";
import { Stick } from "./stick";

const line = find("line", HTMLInputElement);
const keys = new Set<string>();
const sticks = { walk: new Stick(byId("walk")), aim: new Stick(byId("aim")) };
let mouse: Point | undefined; // unless a finger was used since
let mouseDown = false;
let triggered = false; // a click can be shorter than a tick
let aim: number | undefined;

/** Returns the controls of a player that is drawn at `me`. */
export function readControls(me: Point): Input {
  const held = (...codes: string[]) => Number(codes.some((code) => keys.has(code)));
  const { x, y } = sticks.walk.push ?? {
    x: held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft"),
    y: held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp"),
  };
  const fire = triggered || mouseDown || keys.has("Space") || sticks.aim.push !== undefined;
  triggered = false;

  if (sticks.aim.push) {
    aim = Math.atan2(sticks.aim.push.y, sticks.aim.push.x);
  } else if (mouse) {
    const at = toScreen(me);
    aim = Math.atan2(mouse.y - at.y, mouse.x - at.x);
  } else if (x || y) {
    aim = Math.atan2(y, x);
  }
  aim ??= Math.atan2(-me.y, -me.x);
  return { x, y, aim, fire };
}

export function releaseControls(): void {
  keys.clear();
  mouseDown = triggered = false;
  for (const stick of Object.values(sticks)) stick.release();
}

function useTouch(touch: boolean): void {
  document.body.classList.toggle("by-touch", touch);
  line.placeholder = touch ? "Tap to chat" : "Press Enter to chat";
}
useTouch(matchMedia("(pointer: coarse)").matches);

const pressedOn = new Map<string, EventTarget | null>();

addEventListener("keydown", (event) => {
  const { code, key, target } = event;
  if (!event.repeat) pressedOn.set(code, target);
  // A key that was down before the focus moved must not type into the new place, or press it.
  if (pressedOn.get(code) !== target) return event.preventDefault();
  if (key === "Escape") line.blur();
  if (line.disabled || target === line || event.ctrlKey || event.metaKey) return;

  // A control that was reached with Tab keeps the keys that work it.
  if (/^(Arrow.*|Enter| )$/.test(key)) {
    if (target instanceof Element && target.matches("a, button, input")) return;
    event.preventDefault();
  }
  if (key === "Enter") {
    releaseControls();
    line.focus();
  } else {
    keys.add(code);
    triggered ||= code === "Space";
  }
});
addEventListener("keyup", ({ code }) => keys.delete(code));

canvas.addEventListener("pointerdown", (event) => {
  useTouch(event.pointerType !== "mouse");
  if (event.pointerType === "mouse") {
    mouse = { x: event.clientX, y: event.clientY };
    mouseDown = triggered = event.button === 0;
  } else {
    mouse = undefined;
    line.blur();
    (event.offsetX < canvas.clientWidth / 2 ? sticks.walk : sticks.aim).grab(event);
  }
});
addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse") mouse = { x: event.clientX, y: event.clientY };
  for (const stick of Object.values(sticks)) stick.drag(event);
});
for (const type of ["pointerup", "pointercancel"] as const) {
  addEventListener(type, ({ pointerId }) => {
    mouseDown = false;
    for (const stick of Object.values(sticks)) stick.release(pointerId);
  });
}
canvas.addEventListener("contextmenu", (event) => event.preventDefault()); // a long press, and its menu would swallow key-ups
