// The controls with which a visitor spoils their own link.
import { conditions } from "../badlink";
import { find, setText } from "../dom";

const cutTime = 5000; // longer than the silence after which a session is interrupted

const form = find("link", HTMLFormElement);
const [lag, loss] = [find("lag", HTMLInputElement), find("loss", HTMLInputElement)];
const predict = find("predict", HTMLInputElement);
const cut = find("cut", HTMLButtonElement);

export const wantsPrediction = (): boolean => predict.checked;

export function onPredictionSwitch(listener: () => void): void {
  predict.addEventListener("change", listener);
}

function apply(): void {
  conditions.lag = lag.valueAsNumber;
  conditions.loss = loss.valueAsNumber / 100;
  setText("lag-shown", `${lag.value} ms`);
  setText("loss-shown", `${loss.value}%`);
}
apply();
form.addEventListener("input", apply);
form.addEventListener("submit", (event) => event.preventDefault());

// After a click, the arrows and the space bar go back to the game.
form.addEventListener("pointerup", () =>
  setTimeout(() => {
    if (form.contains(document.activeElement)) (document.activeElement as HTMLElement).blur();
  }),
);

cut.addEventListener("click", () => {
  conditions.cutUntil = performance.now() + cutTime;
  cut.blur(); // a disabled button would swallow keys
  cut.disabled = true;
  setTimeout(() => {
    cut.disabled = false;
  }, cutTime);
});
