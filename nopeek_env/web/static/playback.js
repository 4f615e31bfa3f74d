// Shows a hand frame by frame, and takes the player's moves and the watcher's controls.

import { request } from "./api.js";
import { layButtons, offer, pressButton, settle } from "./buttons.js";
import { byId, gameName, recall, remember } from "./dom.js";
import { listenForKeys, releaseFocus } from "./keys.js";
import { clearError, drawLog, drawMistakes, drawScores, notify, outcomeLine } from "./panels.js";
import { drawFrame, layTable, moveChips } from "./table.js";

// How long a frame stays, in milliseconds at normal speed.
const PAUSES = { deal: 600, card: 620, check: 380, told: 1000, usual: 600, over: 3000 };

let page; // See `preparePlayback`.
export let view = null; // The server's last answer, with `path`, `isHistory` and every frame so far.
let cursor = 0;
let playing = false;
let waiting = false;
let timer;

const lastFrame = () => view.frames.length - 1;
const caughtUp = () => cursor >= lastFrame();
const speed = () => Number(byId("speed").value);
const pace = () => Math.min(speed(), 1);

export const halt = () => clearTimeout(timer);

export function startHand(state, fromStart) {
  if (state.path !== view?.path) byId("progress").textContent = "";
  view = state;
  waiting = false;
  playing = view.seated || (fromStart && !view.isHistory);
  layTable(view.frames[0], view.bottom_seat, page.spots);
  const game = view.title.replace(/^\w+/, gameName).replace(/\w+=.*/, "house rules");
  byId("title").textContent = [`Hand ${view.hand}`, game].filter(Boolean).join(" · ");
  byId("middle").hidden = !view.frames.length;
  byId("transport").hidden = Boolean(view.seated);
  byId("advice-switch").hidden = byId("actions").hidden = !view.seated;
  byId("score").hidden = view.isHistory;
  byId("picker").hidden = byId("previous-hand").hidden = !view.isHistory;
  byId("hand-number").value = view.hand;
  byId("hand-number").max = byId("hand-count").textContent = view.hands ?? "";
  byId("download").href = `api/${view.path}/hands.jsonl`;
  const left = recall("place");
  const place = left?.path === view.path && left.hand === view.hand ? left.cursor : 0;
  if (view.seated) layButtons(view.buttons, Boolean(view.rules.Stacks));
  show(fromStart ? 0 : view.seated ? lastFrame() : place);
}

function show(index) {
  clearTimeout(timer);
  const previous = cursor;
  cursor = Math.max(0, Math.min(playing && !speed() ? Infinity : index, lastFrame()));
  if (!view.seated) remember("place", { path: view.path, hand: view.hand, cursor });
  if (view.isHistory && caughtUp()) playing = false;
  if (view.frames.length) drawFrame(view.frames, cursor);
  if (cursor === previous + 1) moveChips(view.frames[previous], view.frames[cursor], pace());
  if (!view.isHistory) drawScores(caughtUp() ? view.scores : view.scores_before, view.seated);
  drawLog(view.frames, cursor); // After the score, whose height decides where the log ends.
  view.notes.forEach((note) => notify(note));
  drawControls();
  if (playing && !caughtUp()) timer = setTimeout(() => show(cursor + 1), pause());
  else if (playing && !view.seated && !view.finished) timer = setTimeout(nextHand, Math.max(pause(), 1000));
}

function pause() {
  const frame = view.frames[cursor];
  const endsChallenge = frame.kind === "card" && frame.told.length;
  const kind = frame.is_over ? "over" : endsChallenge ? "told" : frame.kind;
  return speed() * (PAUSES[kind] ?? PAUSES.usual);
}

function drawControls() {
  const frame = view.frames[cursor];
  const yourTurn = view.seated && caughtUp() && view.actions.length > 0;
  byId("prompt").textContent = frame?.is_over
    ? `${frame.headline} ${frame.holder}`
    : (frame?.prompt ?? "");
  byId("prompt").classList.toggle("yours", Boolean(yourTurn));
  // The result of a freeze-out waits for the last card.
  if (caughtUp() || !view.finished) byId("progress").textContent = view.progress ?? "";
  byId("progress").classList.toggle("finished", Boolean(view.finished) && caughtUp());
  byId("advice").textContent = "";
  byId("actions").querySelector(".advised")?.classList.remove("advised");
  byId("skip").hidden = !view.seated || caughtUp();
  if (!view.seated) {
    byId("play-pause").textContent = playing ? "Pause" : "Play";
    byId("scrubber").max = lastFrame();
    byId("scrubber").value = cursor;
    byId("previous-hand").disabled = view.hand === 1;
    byId("next-hand").disabled = view.hand === view.hands || Boolean(view.finished);
  } else if (yourTurn) {
    offer({ at: view.position, actions: view.actions, act });
    if (byId("show-advice").checked) fetchAdvice();
  } else if (caughtUp() || !frame.seats[view.bottom_seat].live) {
    // Someone who is out need not watch the rest.
    offer({ at: "end", deal: view.finished ? null : nextHand });
    if (caughtUp() && view.outcome) byId("advice").append(outcomeLine(view.outcome, review));
  } else {
    offer({});
  }
}

async function fetchAdvice() {
  const asked = view;
  const stillWanted = () => view === asked && byId("show-advice").checked;
  try {
    const advice = await request(`${view.path}/advice`, { position: view.position });
    if (!stillWanted()) return;
    advice.notes.forEach((note) => notify(note));
    byId("advice").textContent = advice.text;
    byId("actions").querySelector(`[data-action="${advice.action}"]`)?.classList.add("advised");
  } catch (error) {
    if (stillWanted()) byId("advice").textContent = `No advice: ${error.message}`;
  }
}

async function review() {
  drawMistakes(["Working it out…"]);
  byId("review").showModal();
  const answer = await request(`${view.path}/review`, { position: view.position }).catch(
    (error) => ({ sentences: [`No review: ${error.message}`] }),
  );
  drawMistakes(answer.sentences);
}

// Sends one move at a time. If the table is not where this page thought, it is fetched afresh.
async function send(move, body, use) {
  if (waiting) return;
  const asked = view;
  waiting = true;
  try {
    const state = await request(`${view.path}/${move}`, { position: view.position, ...body });
    if (view !== asked) return;
    clearError();
    use(state);
  } catch (error) {
    if (view !== asked) return;
    if (error.status) await page.reload();
    if (error.status !== 409) notify(error.message, "error");
  } finally {
    waiting = false;
  }
}

function act(action) {
  send("act", { action }, (state) => {
    view = { ...view, ...state, frames: [...view.frames, ...state.frames] };
    show(cursor + 1);
  });
}

function nextHand() {
  if (view.isHistory) goToHand(view.hand + 1);
  else send("deal", {}, (state) => startHand({ ...view, ...state }, true));
}

function goToHand(hand) {
  if (Number.isInteger(hand) && hand >= 1 && hand <= view.hands)
    page.go(`history/${view.id}/${hand}`, true);
  else byId("hand-number").value = view.hand;
}

function stepTo(index) {
  clearError();
  playing = false;
  show(index);
}

function playOrPause() {
  clearError();
  playing = !playing;
  show(playing && view.isHistory && caughtUp() ? 0 : cursor + playing);
}

function pressKey(key, held) {
  if (!view) return false;
  const click = (id) => () => byId(id).click();
  const shortcuts = { e: click("show-equity"), a: click("show-advice"), "?": click("show-help") };
  if (view.seated) {
    // A held key must not answer a question that has not been seen yet.
    if (!held && pressButton(key)) return true;
    shortcuts.m = () => byId("show-review")?.click();
    shortcuts.s = () => caughtUp() || show(Infinity);
  } else {
    Object.assign(shortcuts, {
      arrowleft: click("step-back"),
      arrowright: click("step-on"),
      " ": playOrPause,
      home: () => stepTo(0),
      end: () => stepTo(Infinity),
      s: () => stepTo(Infinity),
      n: click("next-hand"),
      p: () => view.isHistory && goToHand(view.hand - 1),
    });
  }
  shortcuts[key]?.();
  return key in shortcuts;
}

function applySettings() {
  document.body.classList.toggle("with-equity", byId("show-equity").checked);
  document.body.style.setProperty("--pace", pace());
  if (view) show(cursor);
}

// `given` has the seats' `spots`, `go` for a new address, and `reload` for the present one.
export function preparePlayback(given) {
  page = given;
  const settings = { "show-equity": "checked", "show-advice": "checked", speed: "value" };
  for (const [id, property] of Object.entries(settings)) {
    byId(id)[property] = recall(id) ?? byId(id)[property];
    byId(id).onchange = () => {
      remember(id, byId(id)[property]);
      applySettings();
    };
  }
  byId("skip").onclick = () => show(Infinity);
  byId("step-back").onclick = () => stepTo(cursor - 1);
  byId("step-on").onclick = () => stepTo(cursor + 1);
  byId("play-pause").onclick = playOrPause;
  byId("scrubber").oninput = ({ target }) => stepTo(Number(target.value));
  byId("next-hand").onclick = nextHand;
  byId("previous-hand").onclick = () => goToHand(view.hand - 1);
  byId("hand-number").onchange = ({ target }) => {
    goToHand(Number(target.value));
    releaseFocus();
  };
  // The second tap on a dialog's button would land on whatever lay under it.
  for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = settle;
  listenForKeys(pressKey);
  applySettings();
}
