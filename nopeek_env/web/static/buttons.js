// The player's buttons, and the keys that press them. Each keeps one place for the whole table.

import { byId, capitalised, element } from "./dom.js";

const KEYS = { check: ["c"], call: ["c"], bet: ["b", "r"], raise: ["r", "b"], fold: ["f"] };
// Buttons stay disabled for this long after they change, so that a double tap presses only one.
const SETTLING_MS = 450;

let places = []; // A button, and the actions that it may stand for.
let offered = null;
let moment = null;
let timer;
let settled = true;

// `menu` has check or call first, fold last, and a bet or raise for each size between them.
// With `priced`, each wager also says what it costs.
export function layButtons(menu, priced) {
  places = menu.map((choices) => ({ choices, button: element("button") }));
  const [first, ...wagers] = places.map(({ button }) => button);
  const fold = wagers.pop();
  const next = Object.assign(element("button", "primary"), { id: "deal-next" });
  label(next, "next hand", ["n", "enter"]);
  byId("actions").classList.toggle("sized", wagers.length > 1);
  byId("actions").classList.toggle("priced", priced);
  byId("actions").replaceChildren(first, element("div", "wagers", ...wagers), fold, next);
  moment = null;
  offer({});
}

// Enables the buttons for `actions`, and Next hand if there is a `deal`. `at` names the question.
export function offer({ at = "", actions = [], act, deal }) {
  if (at === moment) return;
  moment = at;
  offered = new Map(deal ? [[byId("deal-next"), deal]] : []);
  const facingBet = actions.some(({ kind }) => kind === "call");
  places.forEach(({ choices, button }, place) => {
    const resting = choices.at(facingBet ? -1 : 0);
    const own = actions.find(({ action }) => action === resting.action);
    // Where a smaller size takes the whole stack, that is the action for going all-in.
    const allIn = actions.find(({ kind, all_in }) => all_in && kind === resting.kind);
    const legal = own ?? (resting.label.endsWith("all-in") ? allIn : undefined);
    const shown = own ?? resting;
    const keys = [...KEYS[shown.kind]];
    if (keys.includes("b") && place < 10) keys[places.length > 3 ? "unshift" : "push"](String(place));
    const priced = legal && byId("actions").matches(".priced");
    label(button, shown.label, keys, priced ? costWords(legal, shown) : "");
    button.className = shown.kind;
    button.dataset.action = shown.action;
    if (legal) offered.set(button, () => act(legal.action));
  });
  settle();
}

export function settle() {
  clearTimeout(timer);
  // So that Tab goes on to the next buttons, and not back to the top of the page.
  if (byId("actions").contains(document.activeElement)) focusControls();
  for (const button of byId("actions").querySelectorAll("button")) button.disabled = true;
  settled = false;
  timer = setTimeout(() => {
    settled = true;
    offered?.forEach((onclick, button) => Object.assign(button, { onclick, disabled: false }));
  }, SETTLING_MS);
}

export const isSettled = () => settled;

// Where several buttons share a key, such as B, it presses the first that is enabled.
export function pressButton(key) {
  const enabled = [...byId("actions").querySelectorAll(":enabled")];
  const found = enabled.find((each) => each.dataset.keys.split(" ").includes(key));
  found?.click();
  return Boolean(found);
}

// So that Enter and Space work the game, and not the button that was last clicked.
export const focusControls = () => byId("controls").focus({ preventScroll: true });

function costWords({ kind, cost, all_in: allIn }, shown) {
  if (allIn && kind === "call") return "all-in";
  if (!KEYS[kind].includes("b")) return "";
  const chips = cost.toLocaleString("en");
  return allIn && !shown.label.endsWith("all-in") ? `all-in, ${chips}` : `costs ${chips}`;
}

// The verb and its amount can go on separate lines. The first of `keys` is the one shown.
function label(button, text, keys, cost = "") {
  const [verb, ...amount] = text.split(" ");
  const hint = element("kbd", "", keys[0].toUpperCase());
  hint.setAttribute("aria-hidden", "true");
  const words = [element("span", "", capitalised(verb)), " ", element("span", "", amount.join(" "))];
  button.replaceChildren(element("span", "words", ...words, element("small", "", cost)), hint);
  button.dataset.keys = keys.join(" ");
}
