// The keyboard: which keys belong to the control that has the focus, and which to the game.

import { focusControls } from "./buttons.js";
import { dialogIsOpen } from "./dom.js";

let tabbing = true; // False from a click or tap until the next Tab, or typing in a menu.

// So that the keys work the game again, unless the player is finding their way with Tab.
export const releaseFocus = () => tabbing || focusControls();

// `press` takes a key in lower case and whether it is being held, and says whether it used it.
export function listenForKeys(press) {
  addEventListener("pointerdown", () => (tabbing = false));
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    tabbing ||= key === "Tab" || isTypedInMenu(target, key);
    const inUse = dialogIsOpen() || ownsKey(target, key);
    if (inUse || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key !== "Shift") releaseFocus();
    if (press(key.toLowerCase(), event.repeat)) event.preventDefault();
  });
}

// A letter picks an option, as F does Fast.
const isTypedInMenu = (control, key) => control.matches("select") && /^\w$/.test(key);

// A control reached with Tab keeps the keys that work it. One that was clicked gives them back.
function ownsKey(control, key) {
  if (control.matches("input[type=number]")) return !/^[a-z ?]$/i.test(key);
  if (isTypedInMenu(control, key)) return true;
  if (!tabbing) return false;
  if (key === " ") return control.matches("button, select, input[type=checkbox]");
  if (key === "Enter") return control.matches("button, a, select");
  return key.length > 1 && control.matches("input[type=range], select");
}
