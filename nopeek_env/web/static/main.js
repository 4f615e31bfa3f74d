// Opens tables and histories. The address names what is open, so a reload or Back returns to it:
// #table/ID, or #history/ID/HAND.

import { firstLines, request } from "./api.js";
import { focusControls } from "./buttons.js";
import { byId } from "./dom.js";
import { showHelp } from "./help.js";
import { clearNotices, notify } from "./panels.js";
import { halt, preparePlayback, startHand, view } from "./playback.js";
import { closeReview } from "./review.js";
import { prepareSetup, usualChoice } from "./setup.js";

const options = await request("options").catch((error) => {
  notify(error.message, "error");
  throw error;
});
let visits = 0; // Counts changes of address, so that a late answer for an old one is dropped.

async function visit() {
  const [kind, id, hand] = location.hash.slice(1).split("/").map(encodeURIComponent);
  const isHistory = kind === "history";
  const path = `${isHistory ? "histories" : "tables"}/${id}`;
  const visitNumber = ++visits;
  halt();
  closeReview();
  try {
    if (!id) return await openTable(usualChoice(options), { replace: true });
    const state = await request(isHistory ? `${path}/${parseInt(hand) || 1}` : path);
    if (visitNumber !== visits) return;
    clearNotices();
    startHand({ ...state, path, id, isHistory }, false);
  } catch (error) {
    if (visitNumber !== visits) return;
    if (id && error.status) await openTable(usualChoice(options), { replace: true }).catch(() => {});
    notify(error.message, "error");
  }
}

function setAddress(address, replace) {
  history[replace ? "replaceState" : "pushState"](null, "", `#${address}`);
}

function go(address, replace = false) {
  setAddress(address, replace);
  return visit();
}

// The page changes only once the whole table has arrived, so until then `signal` can cancel it.
async function openTable(choice, { replace, signal }) {
  const visitNumber = visits;
  const { id } = await request("tables", choice, signal);
  const state = await request(`tables/${id}`, undefined, signal);
  if (replace && visitNumber !== visits) return;
  visits++;
  setAddress(`table/${id}`, replace);
  clearNotices();
  startHand({ ...state, path: `tables/${id}`, id }, true);
}

async function openHistory(file) {
  try {
    const part = await firstLines(file, options.max_upload);
    const { id, hands } = await request("histories", part);
    await go(`history/${id}/1`);
    focusControls();
    if (part !== file) notify(`This file is large, so only its first ${hands} hands are open.`);
  } catch (error) {
    notify(`Cannot open ${file.name}: ${error.message}`, "error");
  }
}

byId("show-help").onclick = () => showHelp(view ?? {}, options.about_bots);
byId("close-help").onclick = () => byId("help").close();
byId("close-review").onclick = closeReview;
byId("open-history").onclick = () => byId("history-file").click();
byId("history-file").onchange = async ({ target }) => {
  if (target.files.length) await openHistory(target.files[0]);
  target.value = "";
};
// On a small screen the controls are fixed to the bottom, and the table gets the room that is left.
const measuring = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    document.body.style.setProperty(`--${target.id}`, `${target.offsetHeight}px`);
  }
});
for (const id of ["header", "notices", "controls"]) measuring.observe(byId(id));
addEventListener("hashchange", () => visit());
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) openHistory(event.dataTransfer.files[0]);
});

prepareSetup(options, () => view?.choice ?? usualChoice(options), openTable);
preparePlayback({ spots: options.spots, go, reload: visit });
visit();
