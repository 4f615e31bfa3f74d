// Small helpers for the page. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export const dialogIsOpen = () => Boolean(document.querySelector("dialog[open]"));

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const gameName = (preset) => capitalised(preset.replaceAll("_", " "));

export const withMinus = (chips) => chips.replace("-", "−");

export const signClass = (chips) => ({ "+": "gain", "-": "loss" })[chips[0]] ?? "";

const CARD = /((?:10|[2-9JQKA])[♣♦♥♠])/;
const BEFORE_NUMBER = / (?=#?[\d,]+(?:[;. ]|$))/g;
const SYMBOLS = { T: "10", c: "♣", d: "♦", h: "♥", s: "♠" };

// Of a card such as "Th", or of a rank alone.
export const cardName = (card) => card.replace(/[Tcdhs]/g, (letter) => SYMBOLS[letter]);

export function withCards(text) {
  return text
    .replace(BEFORE_NUMBER, "\u00a0")
    .split(CARD)
    .map((part, place) => (place % 2 ? element("b", /[♦♥]/.test(part) ? "red" : "", part) : part));
}

// A browser may refuse storage, and then choices last as long as the page.
export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`nopeek.${key}`));
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`nopeek.${key}`, JSON.stringify(value));
  } catch {
    // See `recall`.
  }
}
