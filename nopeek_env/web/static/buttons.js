// The player's buttons, and the keys that press them.

import { byId, capitalised, element } from "./dom.js";

const KEYS = { check: "c", call: "c", bet: "b", raise: "r", fold: "f" };
const RESTING = ["check", "bet", "fold"].map((kind) => ({ kind, label: kind }));

// The first of `keys` is the one shown.
export function button(label, keys, className, onclick) {
  const hint = element("kbd", "", keys[0].toUpperCase());
  hint.setAttribute("aria-hidden", "true");
  const made = Object.assign(element("button", className, label, hint), { onclick });
  made.dataset.keys = keys.join(" ");
  return made;
}

export function actionButtons(actions, act) {
  const wagers = actions.filter(({ kind }) => kind === "bet" || kind === "raise");
  return actions.map((choice) => {
    const size = wagers.indexOf(choice) + 1;
    const keys = [size && wagers.length > 1 ? String(size) : KEYS[choice.kind]];
    if (size === 1) keys.push("b", "r", "1");
    const made = button(capitalised(choice.label), keys, choice.kind, () => act(choice.action));
    made.dataset.action = choice.action;
    return made;
  });
}

export function offer(buttons) {
  keepFocus();
  byId("actions").classList.toggle("many", buttons.length > 4);
  byId("actions").replaceChildren(...buttons);
}

// Between turns the buttons stay, disabled, so that nothing else slips under the pointer.
export function restButtons() {
  if (!byId("actions").querySelector(".fold, .check")) offer(actionButtons(RESTING));
  keepFocus();
  for (const each of byId("actions").children) {
    each.disabled = true;
    each.classList.remove("advised");
  }
}

export function pressButton(key) {
  const offered = [...byId("actions").querySelectorAll(":enabled")];
  const found = offered.find((each) => each.dataset.keys.split(" ").includes(key));
  found?.click();
  return Boolean(found);
}

// So that Enter and Space work the game, and not the button that opened it.
export const focusControls = () => byId("controls").focus({ preventScroll: true });

// So that Tab goes on to the next buttons, and not back to the top of the page.
function keepFocus() {
  if (byId("actions").contains(document.activeElement)) focusControls();
}
