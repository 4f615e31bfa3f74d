// The dialog that chooses a game, its seats and its bots.

import { focusControls } from "./buttons.js";
import { byId, capitalised, element, gameName } from "./dom.js";

const ABOUT = {
  classic: "Seven cards each",
  heads_up: "One against one",
  five_card: "Five cards each",
  baseball: "Wilds and extra cards",
  mini: "A deck of twelve",
  mini_three: "Twelve cards for three",
  table_stakes: "Stacks and all-ins",
  custom: "The server's own rules",
};

export function usualChoice(options) {
  const players = options.games[options.usual_game].players;
  const bots = options.usual_bots.slice(0, players - 1);
  return { game: options.usual_game, players, bots, seated: true };
}

// `current` gives the choice to start from. `open` takes the new one with a signal that cancels
// it, and throws if it is refused.
export function prepareSetup(options, current, open) {
  const form = byId("setup-form");
  const fields = form.elements;
  let wanted; // The seats and bots last chosen, which outlast a game that has no room for them.
  let dealing;
  const lineUp = () => [...byId("line-up").querySelectorAll("select")].map((each) => each.value);

  function drawSeatCounts(players) {
    const { players: usual, most_players: most } = options.games[fields.game.value];
    if (players > most) players = usual;
    const counts = Object.keys(options.spots).map((count) => {
      const label = radio("players", count, +count === players, count);
      label.firstChild.disabled = count > most;
      return label;
    });
    byId("seat-counts").replaceChildren(...counts);
  }

  function drawLineUp() {
    const count = fields.players.value - (fields.part.value === "play");
    const byLength = options.games[fields.game.value].bots[fields.players.value];
    for (const length of fields.length_of_play) length.disabled = !byLength[length.value];
    if (!byLength[fields.length_of_play.value]) fields.length_of_play.value = "hands";
    const able = byLength[fields.length_of_play.value];
    const menus = Array.from({ length: count }, (_, place) => {
      const menu = element("select", "", ...able.map((name) => new Option(name, name)));
      const liked = [wanted.bots[place % wanted.bots.length], ...options.usual_bots, able[0]];
      menu.value = liked.find((name) => able.includes(name));
      menu.setAttribute("aria-label", `Bot ${place + 1}`);
      return element("label", "", String(place + 1), menu);
    });
    byId("line-up").replaceChildren(...menus);
  }

  for (const name of Object.keys(options.games)) {
    const title = element("b", "", gameName(name));
    const about = element("small", "", ABOUT[name] ?? "");
    byId("games").append(radio("game", name, false, title, about));
  }

  form.onchange = ({ target }) => {
    byId("setup-error").textContent = "";
    if (target.name === "players") wanted.players = +target.value;
    if (target.name === "game") drawSeatCounts(wanted.players);
    if (target.type === "radio") drawLineUp();
    else wanted.bots.splice(0, lineUp().length, ...lineUp());
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    byId("deal").disabled = true;
    dealing = new AbortController();
    const { signal } = dealing;
    const choice = {
      game: fields.game.value,
      players: +fields.players.value,
      bots: lineUp(),
      seated: fields.part.value === "play",
      freezeout: fields.length_of_play.value === "freezeout",
    };
    try {
      await open(choice, { signal });
      byId("setup").close();
      focusControls();
    } catch (error) {
      if (!signal.aborted) byId("setup-error").textContent = capitalised(error.message);
    }
    byId("deal").disabled = false;
  };
  byId("new-table").onclick = () => {
    const { game, players, bots, seated, freezeout } = current();
    fields.length_of_play.value = freezeout ? "freezeout" : "hands";
    fields.game.value = game;
    fields.part.value = seated ? "play" : "watch";
    wanted = { players, bots: [...bots] };
    drawSeatCounts(players);
    drawLineUp();
    byId("setup-error").textContent = "";
    byId("setup").showModal();
  };
  byId("cancel-setup").onclick = byId("setup").oncancel = () => {
    dealing?.abort();
    byId("setup").close();
  };
}

function radio(name, value, checked, ...content) {
  const input = Object.assign(element("input"), { type: "radio", name, value, checked });
  return element("label", "", input, ...content);
}
