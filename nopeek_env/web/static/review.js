// The dialog of a seat's mistakes in the hand on show, each with the position that it was made in.

import { request } from "./api.js";
import { byId, capitalised, cardName, element, withCards } from "./dom.js";

let asking = null; // Cancels the answer that is awaited, so that it cannot land on another hand.

export function showReview(view) {
  const names = view.frames[0].seats.map(({ name }) => name);
  byId("review-title").textContent = `Review of hand ${view.hand}`;
  byId("review-seat").replaceChildren(...names.map((name, seat) => new Option(name, seat)));
  byId("review-seat").value = view.bottom_seat;
  byId("review-seat").onchange = () => fetchReview(view);
  byId("review").showModal();
  fetchReview(view);
}

export function closeReview() {
  asking?.abort();
  byId("review").close();
}

async function fetchReview({ path, isHistory, hand, position }) {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const seat = Number(byId("review-seat").value);
  draw({ notes: ["Working it out…"] });
  const asked = isHistory
    ? request(`${path}/${hand}/review`, { seat }, signal)
    : request(`${path}/review`, { position, seat }, signal);
  const answer = await asked.catch((error) => ({ notes: [`No review: ${error.message}`] }));
  if (!signal.aborted) draw(answer);
}

function draw({ mistakes = [], notes }) {
  const played = mistakes.some(({ exact }) => !exact) ? ["± gives a 95% interval."] : [];
  const said = [...notes, ...played].map((note) => element("li", "note", note));
  byId("mistakes").replaceChildren(...mistakes.map(mistakeItem), ...said);
}

function mistakeItem({ sentence, facts, scene }) {
  const wilds = [...scene.wild_ranks].map(cardName).join(", ");
  const phrases = [
    `Pot ${scene.pot.toLocaleString("en")}`,
    ...scene.pots.map(({ name, chips, whose }) => `${name} ${chips.toLocaleString("en")}: ${whose}`),
    scene.prompt,
    scene.up_card ? `${scene.headline} (the up-card, ${cardName(scene.up_card)})` : scene.headline,
    ...(wilds ? [`Wild: ${wilds}`] : []),
    ...facts,
  ];
  return element(
    "li",
    "mistake",
    element("p", "verdict", sentence),
    element("p", "givens", ...phrases.map((text) => element("span", "", ...withCards(text)))),
    element("table", "", element("tbody", "", ...scene.seats.map(seatRow))),
  );
}

function seatRow({ name, cards, face_down: faceDown, hand, committed, stack, status, live, active }) {
  const cell = (tag, small, ...main) => element(tag, "", ...main, element("small", "", small));
  const held = [hand, live && faceDown && `${faceDown} face down`].filter(Boolean).join(", ");
  return element(
    "tr",
    active ? "mover" : live ? "" : "gone",
    cell("th", status, name),
    cell("td", capitalised(held), ...withCards(cards.map(cardName).join(" "))),
    cell("td", stack, `in ${committed.toLocaleString("en")}`),
  );
}
