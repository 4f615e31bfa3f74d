"""Imitate `expert` from a dataset, save the network as a bot, and play it against `equity`."""

import numpy as np
import pyarrow.parquet
import torch

from nopeek_env import Rules, arena, save_policy

RULES = Rules(num_players=3)

# The teacher values every position, including those that only `equity` gets into.
players = ["expert", "equity"]
arena.dataset(players, "moves.parquet", RULES, observation="features", teacher="expert", hands=4000)
table = pyarrow.parquet.read_table("moves.parquet")
seen, values = (
    torch.tensor(np.stack(table[name].to_numpy())) for name in ("observation", "action_values")
)
legal, is_held_out = ~values.isnan(), torch.tensor(table["deal"].to_numpy() % 10 == 0)
# Close decisions get close chances, so the network spends its effort on the costly ones.
targets = (values.nan_to_num(-torch.inf) / 0.05).softmax(1)

torch.manual_seed(0)
network = torch.nn.Sequential(
    torch.nn.Linear(seen.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, RULES.num_actions)
)
optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=6000)


def loss_on(rows: torch.Tensor) -> torch.Tensor:
    scores = network(seen[rows]).masked_fill(~legal[rows], -1e4)
    return torch.nn.functional.cross_entropy(scores, targets[rows])


(training,) = torch.nonzero(~is_held_out, as_tuple=True)
for _ in range(schedule.total_steps):
    optimiser.zero_grad()
    loss_on(training[torch.randint(len(training), (256,))]).backward()
    optimiser.step()
    schedule.step()
print(f"Loss on deals that it never saw: {loss_on(is_held_out).item():.3f}")

save_policy("pupil.onnx", network, observation="features", rules=RULES, run_outs=1024)
result = arena.match("pupil.onnx", "equity", RULES, hands=12_000, seed=1)
print(f"pupil: {result.mean:+.3f} +/- {result.margin:.3f} chips a hand")
