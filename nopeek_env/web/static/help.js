// The help dialog's account of this table, and of the bots.

import { byId, element } from "./dom.js";

export function showHelp({ rules = {}, hand_order: order = [] }, aboutBots) {
  define("help-rules", rules);
  define("help-bots", aboutBots);
  byId("help-hands").replaceChildren(...order.map((name) => element("li", "", name)));
  byId("help-table").hidden = !order.length;
  byId("help").showModal();
}

function define(id, meanings) {
  const entry = ([term, meaning]) => [element("dt", "", term), element("dd", "", meaning)];
  byId(id).replaceChildren(...Object.entries(meanings).flatMap(entry));
}
