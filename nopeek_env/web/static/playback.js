// Shows a hand frame by frame, and takes the player's moves and the watcher's controls.

import { download, request } from "./api.js";
import { isSettled, layButtons, offer, pressButton, settle } from "./buttons.js";
import { byId, dialogIsOpen, gameName, recall, remember } from "./dom.js";
import { listenForKeys, releaseFocus } from "./keys.js";
import { clearError, drawLog, drawProgress, drawScores, notify, outcomeLine } from "./panels.js";
import { closeReview, showReview } from "./review.js";
import { drawFrame, layTable, moveChips } from "./table.js";

// How long a frame stays, in milliseconds at normal speed.
const PAUSES = { deal: 600, card: 620, check: 380, told: 1000, usual: 600, over: 3000 };

let page; // See `preparePlayback`.
export let view = null; // The server's last answer, with `path`, `isHistory` and every frame so far.
let cursor = 0;
let playing = false;
let waiting = false;
let timer;
let dealt = null; // A hand that arrived after the watcher had paused, and waits to be shown.

const lastFrame = () => view.frames.length - 1;
const caughtUp = () => cursor >= lastFrame();
// Until the last card, nothing on the page may tell how the hand ends.
const shownScores = () => (caughtUp() ? view.scores : view.scores_before);
const hasEnded = () => Boolean(view.finished) && caughtUp();
const isOut = () => !view.frames[cursor].seats[view.bottom_seat].live;
// Once a player is out the server has played the hand to its end, though the page may lag behind.
const canReview = () =>
  view.seated ? Boolean(view.outcome) && (caughtUp() || isOut()) : view.frames.length > 0 && !dealt;
const speed = () => Number(byId("speed").value);
const pace = () => Math.min(speed(), 1);

export const halt = () => clearTimeout(timer);

// A hand that `isNew` plays from its deal. Any other is shown as it was left.
export function startHand(state, isNew) {
  closeReview();
  view = state;
  waiting = false;
  dealt = null;
  playing = view.seated || isNew;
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
  const left = recall("place");
  const place = left?.path === view.path && left.hand === view.hand ? left.cursor : 0;
  if (view.seated) layButtons(view.buttons, Boolean(view.rules.Stacks));
  else settle();
  show(isNew ? 0 : view.seated ? lastFrame() : place);
}

function show(index) {
  const previous = cursor;
  cursor = Math.max(0, Math.min(playing && !speed() ? Infinity : index, lastFrame()));
  if (!view.seated) remember("place", { path: view.path, hand: view.hand, cursor });
  if (!view.seated && caughtUp() && (view.isHistory || view.finished)) playing = false;
  if (view.frames.length) drawFrame(view.frames, cursor);
  if (cursor === previous + 1) moveChips(view.frames[previous], view.frames[cursor], pace());
  if (!view.isHistory) drawScores(shownScores(), view.seated);
  drawProgress(caughtUp() ? view : { progress: view.progress_before });
  drawLog(view.frames, cursor); // After the score, whose height decides where the log ends.
  view.notes.forEach((note) => notify(note));
  drawControls();
  playOn();
}

// Play waits while a dialog hides the table.
function playOn() {
  halt();
  if (!playing) return;
  const after = (delay, step) => (timer = setTimeout(() => dialogIsOpen() || step(), delay));
  if (!caughtUp()) after(pause(), () => show(cursor + 1));
  else if (!view.seated) after(Math.max(pause(), 1000), nextHand);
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
  byId("advice").textContent = "";
  byId("actions").querySelector(".advised")?.classList.remove("advised");
  byId("skip").hidden = !view.seated || caughtUp();
  byId("show-review").hidden = !canReview();
  if (!view.seated) {
    byId("play-pause").textContent = playing ? "Pause" : "Play";
    byId("scrubber").max = lastFrame();
    byId("scrubber").value = cursor;
    byId("previous-hand").disabled = view.hand === 1;
    byId("next-hand").disabled = view.hand === view.hands || hasEnded();
  } else if (yourTurn) {
    offer({ at: view.position, actions: view.actions, act });
    if (byId("show-advice").checked) fetchAdvice();
  } else if (caughtUp() || isOut()) {
    // Someone who is out need not watch the rest.
    offer(hasEnded() ? {} : { at: "end", deal: nextHand });
    if (caughtUp() && view.outcome) byId("advice").append(outcomeLine(view.outcome));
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
    else if (!view.seated) stepTo(cursor);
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
  if (view.isHistory) return goToHand(view.hand + 1);
  if (view.finished) return show(Infinity);
  if (dealt) return startHand(dealt, true);
  playing = true;
  byId("play-pause").textContent = "Pause";
  send("deal", {}, (state) => {
    dealt = { ...view, ...state };
    if (playing) startHand(dealt, true);
    else drawControls();
  });
}

async function saveHands() {
  try {
    await download(`${view.path}/hands.jsonl?hands=${shownScores().hands}`, "hands.jsonl");
    clearError();
  } catch (error) {
    notify(`Cannot save the hands: ${error.message}`, "error");
  }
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
  show(playing && (view.isHistory || view.finished) && caughtUp() ? 0 : cursor + playing);
}

function pressKey(key, held) {
  if (!view) return false;
  const click = (id) => () => byId(id).click();
  const shortcuts = { e: click("show-equity"), a: click("show-advice"), "?": click("show-help") };
  shortcuts.m = () => canReview() && showReview(view);
  if (view.seated) {
    // A held key must not answer a question that has not been seen yet.
    if (!held && pressButton(key)) return true;
    shortcuts.s = () => caughtUp() || show(Infinity);
  } else {
    Object.assign(shortcuts, {
      arrowleft: click("step-back"),
      arrowright: click("step-on"),
      " ": playOrPause,
      home: () => stepTo(0),
      end: () => stepTo(Infinity),
      s: () => stepTo(Infinity),
      n: view.isHistory ? nextHand : () => held || byId("next-hand").click(),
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
      releaseFocus();
    };
  }
  byId("skip").onclick = () => {
    show(Infinity);
    settle(); // Review may take its place.
  };
  byId("step-back").onclick = () => stepTo(cursor - 1);
  byId("step-on").onclick = () => stepTo(cursor + 1);
  byId("play-pause").onclick = playOrPause;
  byId("scrubber").oninput = ({ target }) => stepTo(Number(target.value));
  byId("next-hand").onclick = () => isSettled() && nextHand();
  byId("previous-hand").onclick = () => isSettled() && goToHand(view.hand - 1);
  byId("show-review").onclick = () => isSettled() && showReview(view);
  byId("download").onclick = saveHands;
  byId("hand-number").onchange = ({ target }) => {
    goToHand(Number(target.value));
    releaseFocus();
  };
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.onclose = () => {
      settle(); // The second tap on a dialog's button would land on whatever lay under it.
      playOn();
    };
  }
  listenForKeys(pressKey);
  applySettings();
}
