// A bot to copy, in any language that reads lines of JSON.
// Try it: nopeek match "exec:node agents/examples/pair_bot.js" caller

const readline = require("node:readline");

const [CHECK, BET, CALL, RAISE, FOLD] = [0, 1, 2, 3, 4];

// Bets when it leads with a pair, and gives up when its pile runs low.
function act(table) {
  const me = table.to_act;
  const ranks = table.showing[me].map((card) => card[0]);
  const hasPair = new Set(ranks).size < ranks.length;
  const leading = table.leader === me;
  const wanted = [CHECK, leading || table.cards_left[me] >= 2 ? CALL : FOLD];
  if (leading && hasPair) {
    wanted.unshift(BET, RAISE);
  }
  return wanted.find((action) => table.legal_actions.includes(action));
}

// Standard output is for answers alone: print anything else with console.error.
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.tables) {
    console.log(JSON.stringify(message.tables.map(act)));
  } else if (message.game !== "no_peek") {
    console.error(`this bot plays No Peek, not ${message.game}`);
    process.exit(1);
  }
});
