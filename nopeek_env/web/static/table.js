// Draws frames on the table. It knows no rule: every word and number comes from the server.

import { byId, capitalised, cardName, element, signClass, withMinus } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const SUITS = { c: "clubs", d: "diamonds", h: "hearts", s: "spades" };
// In card widths: how far apart fanned cards lie at most, and those of a pile.
const FAN_STEP = 0.56;
const PILE_STEP = 0.12;
const POTS_ON_FELT = 2; // More would run under the seats, so they go below the table.

let seats = [];

export function layTable(frame, bottomSeat, spots) {
  const count = frame?.seats.length ?? 0;
  seats = Array.from({ length: count }, (_, seat) => newSeat(seat === count - 1));
  const clockwise = seats.map((_, place) => seats[(bottomSeat + place) % count].root);
  clockwise.forEach((root, place) => {
    const [across, down] = spots[count][place];
    root.style.setProperty("--across", `${across}%`);
    root.style.setProperty("--down", `${down}%`);
    root.classList.toggle("upper", down < 40);
  });
  byId("seats").replaceChildren(...clockwise);
  byId("table").dataset.seats = count;
}

export function drawFrame(frames, index) {
  const frame = frames[index];
  const moves = frame.is_over ? new Map() : movesThisRound(frames, index);
  frame.seats.forEach((seat, number) => {
    drawSeat(seats[number], seat, frame.equity?.[number], moves.get(number), frame.wild_ranks);
  });
  const wilds = [...frame.wild_ranks].map(cardName).join(", ");
  byId("table").classList.toggle("over", frame.is_over);
  byId("pot").textContent = frame.pot.toLocaleString("en");
  byId("headline").textContent = frame.headline;
  byId("holder").textContent = frame.holder;
  byId("caption").textContent = frame.caption;
  const pots = frame.pots.map(({ name, chips, whose }) =>
    element("li", "", `${name} `, element("b", "", chips.toLocaleString("en")), `: ${whose}`),
  );
  byId("pots").replaceChildren(...pots);
  byId(pots.length > POTS_ON_FELT ? "stage" : "caption").after(byId("pots"));
  byId("wilds").textContent = wilds && `Wild: ${wilds}`;
  const upCard = { cards: frame.up_card ? [frame.up_card] : [], making: [], face_down: 0 };
  drawCards(byId("up-card"), upCard, frame.wild_ranks);
}

// Chips slide to the pot from a seat that pays, and from the pot to each winner.
export function moveChips(before, frame, pace) {
  if (!pace || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const pot = byId("pot-chip");
  frame.seats.forEach((seat, number) => {
    const { chips } = seats[number];
    if (seat.committed > before.seats[number].committed) slide(chips, pot, 2, pace);
    if (frame.is_over && seat.leads) slide(pot, chips, 7, 1.5 * pace);
  });
}

function slide(from, to, count, pace) {
  const table = byId("table").getBoundingClientRect();
  const middleOf = (part) => {
    const { x, y, width, height } = part.getBoundingClientRect();
    return { left: `${x + width / 2 - table.x}px`, top: `${y + height / 2 - table.y}px` };
  };
  const path = [{ ...middleOf(from), opacity: 1 }, { opacity: 1, offset: 0.9 }, middleOf(to)];
  for (let place = 0; place < count; place++) {
    const chip = byId("table").appendChild(element("span", "chip sliding"));
    const timing = { duration: 450 * pace, delay: 70 * pace * place, easing: "ease-in-out" };
    chip.animate(path, timing).onfinish = () => chip.remove();
  }
}

function movesThisRound(frames, index) {
  const moves = new Map();
  for (; frames[index].move; index--) {
    if (!moves.has(frames[index].seat)) moves.set(frames[index].seat, frames[index]);
  }
  return moves;
}

function newSeat(deals) {
  const parts = {};
  for (const name of ["name", "status", "hand", "chips", "move", "share", "fill", "count"]) {
    parts[name] = element("span", name);
  }
  parts.stack = element("span", "stack");
  parts.cards = element("div", "cards");
  parts.equity = element("div", "equity", element("span", "bar", parts.fill), parts.share);
  const button = element("span", "dealer", "D");
  button.title = "Dealer";
  const who = element("div", "who", parts.name, ...(deals ? [button] : []), parts.status);
  const facts = element("div", "facts", parts.hand, parts.move, parts.chips);
  const pile = element("div", "pile", parts.cards, parts.count);
  parts.count.title = "Cards left to turn";
  parts.root = element("div", "seat", who, pile, facts, parts.stack, parts.equity);
  return parts;
}

function drawSeat(parts, seat, equity, move, wildRanks) {
  parts.root.classList.toggle("out", !seat.live);
  parts.root.classList.toggle("leads", seat.leads);
  parts.root.classList.toggle("active", seat.active);
  parts.name.textContent = seat.name;
  parts.name.classList.toggle("long", seat.name.length > 14);
  parts.stack.textContent = seat.stack;
  parts.stack.classList.toggle("all-in", seat.stack === "all-in");
  parts.status.textContent = seat.status;
  parts.hand.textContent = parts.hand.title = capitalised(seat.hand.replace("two pair, ", ""));
  parts.hand.classList.toggle("long", parts.hand.textContent.length > 20);
  parts.chips.textContent = withMinus(seat.result) || `in ${seat.committed.toLocaleString("en")}`;
  parts.chips.className = `chips ${signClass(seat.result)}`;
  parts.move.textContent = move && seat.live && !seat.active ? capitalised(move.move) : "";
  parts.move.className = `move ${move?.kind ?? ""}`;
  parts.fill.style.width = `${100 * (equity ?? 0)}%`;
  parts.share.textContent = seat.live && equity !== undefined ? percent(equity) : "";
  parts.count.textContent = seat.face_down || "";
  drawCards(parts.cards, seat, wildRanks);
}

function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

// A card keeps its element, so that turning it slides it off the pile and flips it over.
function drawCards(holder, { cards: faceUp, making, face_down: faceDown }, wildRanks) {
  const count = faceUp.length + faceDown;
  while (holder.children.length > count) holder.lastChild.remove();
  while (holder.children.length < count) {
    holder.append(element("div", "card", element("div", "back"), element("div", "face")));
  }
  const pile = faceDown ? PILE_STEP * (faceDown + 1) : 0;
  const room = `(100% - var(--card) * ${1 + pile}) / ${Math.max(faceUp.length - 1, 1)}`;
  [...holder.children].forEach((card, place) => {
    const name = faceUp[place];
    card.style.left = name
      ? `calc(min(var(--card) * ${FAN_STEP}, ${room}) * ${place})`
      : `calc(100% - var(--card) * ${1 + PILE_STEP * (count - 1 - place)})`;
    card.style.zIndex = name ? count + place : count - place;
    card.classList.toggle("making", making.includes(name));
    if (name !== card.dataset.card) drawFace(card, name, wildRanks);
  });
  const told = faceUp.map((name) => `${cardName(name[0])} of ${SUITS[name[1]]}`);
  holder.setAttribute("role", "img");
  holder.setAttribute("aria-label", [...told, `${faceDown} face down`].join(", "));
}

function drawFace(card, name, wildRanks) {
  const face = card.lastChild;
  if (!name) {
    delete card.dataset.card;
    face.replaceChildren();
    return;
  }
  const [rank, suit] = name;
  card.dataset.card = name;
  face.className = `face ${SUITS[suit]} ${wildRanks.includes(rank) ? "wild" : ""}`;
  face.replaceChildren(
    element("b", rank === "T" ? "ten" : "", cardName(rank)),
    pip(suit),
    pip(suit),
  );
}

function pip(suit) {
  const picture = document.createElementNS(SVG, "svg");
  picture.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#suit-${suit}`);
  return picture;
}
