// Beside the table: the story of the hand, the score, and notices.

import { byId, capitalised, element, signClass, withCards, withMinus } from "./dom.js";

export function drawLog(frames, index) {
  const entries = [];
  for (const { kind, text, revises } of frames.slice(0, index + 1).flatMap(({ told }) => told)) {
    if (kind !== "betting" || entries.at(-1)?.kind !== kind) entries.push({ kind, clauses: [] });
    if (revises) entries.at(-1).clauses.pop();
    entries.at(-1).clauses.push(text);
  }
  const log = byId("log");
  log.replaceChildren(
    ...entries.map(({ kind, clauses }) => element("li", kind, ...withCards(clauses.join("; ")))),
  );
  log.scrollTop = log.scrollHeight;
}

const figure = (tag, chips) => element(tag, signClass(chips), withMinus(chips));

export function drawScores({ hands, rows, trend }, seated) {
  const after = hands ? ` after ${hands} hand${hands === 1 ? "" : "s"}` : "";
  byId("score-title").textContent = `Score${after}`;
  byId("download").hidden = !hands;
  const lines = rows.map((row, place) => {
    const figures = [row.chips, row.skill, row.luck].map((chips) => figure("td", chips));
    return element(
      "tr",
      seated && place === 0 ? "you" : "",
      element("th", "", row.name),
      ...figures,
    );
  });
  byId("score-rows").replaceChildren(...lines);
  drawTrend(rows[0].name, trend);
}

function drawTrend(name, trend) {
  byId("trend").hidden = trend.length < 3;
  if (byId("trend").hidden) return;
  const [low, high] = [Math.min(-1, ...trend.flat()), Math.max(1, ...trend.flat())];
  const lines = { zero: () => 0, chips: ([chips]) => chips, skill: ([, skill]) => skill };
  for (const [line, value] of Object.entries(lines)) {
    const points = trend.map((score, hand) => [
      (100 * hand) / (trend.length - 1),
      (100 * (high - value(score))) / (high - low),
    ]);
    byId(`trend-${line}`).setAttribute("points", points.join(" "));
  }
  byId("trend-name").textContent = name;
}

// How a freeze-out stands, and at its end everyone's place.
export function drawProgress({ progress = "", places = [] }) {
  const justEnded = places.length && !byId("places").children.length;
  byId("progress").textContent = progress;
  byId("progress").classList.toggle("finished", places.length > 0);
  const entry = ({ place, name, fate }) =>
    element("li", "", element("b", "", place), element("span", "", name), element("small", "", fate));
  byId("places").replaceChildren(...places.map(entry));
  if (justEnded) scrollTo(0, 0);
}

export function outcomeLine({ chips, skill, luck }) {
  const [total, ...parts] = [chips, skill, luck].map((each) => figure("b", each));
  return element("span", "outcome", "This hand ", total, ": skill ", parts[0], ", luck ", parts[1]);
}

const noticed = new Set();

export function clearNotices() {
  noticed.clear();
  byId("notices").replaceChildren();
}

export const clearError = () => byId("notices").querySelector(".error")?.remove();

// A note shows once for each table, and an error until something next succeeds.
export function notify(text, kind = "note") {
  if (kind === "note" && noticed.has(text)) return;
  noticed.add(text);
  if (kind === "error") clearError();
  const close = element("button", "", "×");
  const notice = element("p", kind, element("span", "", capitalised(text)), close);
  close.setAttribute("aria-label", "Dismiss");
  close.onclick = () => notice.remove();
  byId("notices").append(notice);
}
