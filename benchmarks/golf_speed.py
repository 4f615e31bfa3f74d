"""Golf's decisions a second on one core, beside pgx's Leduc poker. Needs the `bench` extra."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import random_play
from nopeek_env import golf_env
from nopeek_env.golf import GolfBatchEnv
from timing import compare, one_core, rates

TABLES = 1024
PEER = "pgx leduc_holdem"


def main() -> None:
    print(f"Decisions under random play. Golf has four seats, and a batch {TABLES:,} tables.")
    with_features = GolfBatchEnv(TABLES, observation="features")
    rate = rates(
        {
            "GolfBatchEnv": random_play.batch(GolfBatchEnv(TABLES)),
            "GolfBatchEnv, features": random_play.batch(with_features),
            "golf_env": random_play.aec(golf_env(), hands=1),
            PEER: random_play.pgx_leduc(TABLES),
        }
    )
    compare(rate, "GolfBatchEnv", PEER, 1)
    compare(rate, "GolfBatchEnv, features", PEER)
    print(f"golf_env {rate['golf_env']:,.0f}/s")


if __name__ == "__main__":
    with one_core():
        main()
