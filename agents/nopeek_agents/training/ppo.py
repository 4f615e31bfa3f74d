"""Train with MaskablePPO against a league, in rounds.

Each round reseeds everything from the run's seed and its own first step, learns, is scored,
and ends in a checkpoint. So a resumed run is the same as an unbroken one.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import set_random_seed

from nopeek_agents.training.checkpoint import Checkpoint, Layers
from nopeek_agents.training.curve import draw_curve
from nopeek_agents.training.games import Score, find_game
from nopeek_agents.training.league import League
from nopeek_agents.training.networks import check_device, copy_layers
from nopeek_agents.training.settings import Settings
from nopeek_env.bots.weights import Weights
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.envs.sb3 import VersusVecEnv

# Four times what it trains on: a policy plays better from sharper equities than it learnt with.
PLAYING_RUN_OUTS = 1024
_TRAINING, _JUDGING, _REPORTING = range(3)  # Each has seeds of its own.


class Trainer:
    """Making one checks the settings and writes nothing."""

    def __init__(self, settings: Settings) -> None:
        check_device(settings.device)
        self.settings, self.game = settings, find_game(settings.game)
        self.league = League(self.game, settings)
        self.env = VersusVecEnv(self.game.tables(settings, self.league))
        set_random_seed(self._seed(_TRAINING) % 2**32)
        optimizer = {"eps": 1e-5, "fused": settings.device == "cpu" or None}
        self.model = MaskablePPO(
            "MlpPolicy",
            self.env,
            learning_rate=lambda _: settings.learning_rate * self._share_left(),
            n_steps=settings.rollout_steps,
            batch_size=max(2, -(-settings.update_steps // settings.minibatches)),
            n_epochs=settings.epochs,
            gamma=1.0,  # A chip is worth the same whenever in the hand it is won.
            gae_lambda=settings.gae_lambda,
            policy_kwargs={"net_arch": settings.hidden, "optimizer_kwargs": optimizer},
            device=settings.device,
        )
        self.history: list[dict[str, float]] = []
        self.best = self._policy()
        if settings.exploitability:
            self._judge(self.best)  # Refuses a game that is too large, before any training.
        self._start_round()
        self.env.reset()  # And this refuses an opponent that cannot play it.

    @property
    def steps_done(self) -> int:
        return self.model.num_timesteps if hasattr(self, "model") else 0

    def train(self, folder: Path, on_progress: Callable[[], None]) -> None:
        """Train up to `settings.steps`, going on from the folder's checkpoint if it has one."""
        if (folder / "checkpoint.pt").exists():
            self._restore(folder / "checkpoint.pt")
            self._publish(folder)
        self.settings.save(folder / "settings.json")
        self.model.set_logger(configure(str(folder / "tensorboard"), ["tensorboard"]))
        try:
            while self.steps_done < self.settings.steps:
                self._play_round(on_progress)
                self._checkpoint().save(folder / "checkpoint.pt")
                self._publish(folder)
        finally:
            self.model.logger.close()

    def report(self) -> list[dict[str, Any]]:
        """The best policy against each baseline, on deals that played no part in choosing it."""
        bot, hands, rows = self.game.bot(self.best), self.settings.final_hands, []
        for rules in self.settings.rules if hands else ():
            for rival in self.game.baselines:
                mean, margin = self.game.score(bot, rival, rules, hands, self._seed(_REPORTING))
                table = {"players": rules["num_players"], "opponent": rival}
                rows.append(table | {"mean": mean, "ci95": [mean - margin, mean + margin]})
        return rows

    def _start_round(self) -> None:
        seed = self._seed(_TRAINING, self.steps_done)
        set_random_seed(seed % 2**32)
        self.league.refresh(self._policy(), seed)
        self.env.seed(seed)
        self.model.set_env(self.env)  # The next `learn` then resets it.

    def _play_round(self, on_progress: Callable[[], None]) -> None:
        def before_rollout() -> None:
            self.league.refresh(self._policy(), self._seed(_TRAINING, self.steps_done, 1))
            self.model.ent_coef = self.settings.entropy * self._share_left()
            on_progress()

        started = time.perf_counter()
        self._start_round()
        self.model.learn(
            min(self.settings.checkpoint_steps, self.settings.steps - self.steps_done),
            callback=_BeforeRollout(before_rollout),
            reset_num_timesteps=False,
        )
        seconds = time.perf_counter() - started

        policy = self._policy()
        score, margin = self._judge(policy)
        if all(score >= point["score"] for point in self.history):
            self.best = policy
        self.history.append(
            {"steps": self.steps_done, "seconds": seconds, "score": score, "margin": margin}
        )
        self.league.freeze(policy)
        self.model.logger.record("eval/score", score)
        self.model.logger.record("eval/margin", margin)
        self.model.logger.dump(self.steps_done)
        on_progress()

    def _judge(self, policy: Weights) -> Score:
        """Every checkpoint gets the same deals, which sharpens the comparison between them."""
        settings, bot = self.settings, self.game.bot(policy)
        if settings.exploitability:
            return self.game.exploitability(bot, settings.rules)
        scores = [
            self.game.score(
                bot, self.game.yardstick, each, settings.eval_hands, self._seed(_JUDGING)
            )
            for each in settings.rules
        ]
        means, margins = zip(*scores, strict=True)
        return Score(sum(means) / len(scores), math.hypot(*margins) / len(scores))

    def _publish(self, folder: Path) -> None:
        """Write what follows from the checkpoint."""
        self.best.save(folder / "policy.npz")
        self._policy().save(folder / "last.npz")
        falling = self.settings.exploitability
        measure = "exploitability" if falling else f"against {self.game.yardstick}"
        draw_curve(self.history, f"{measure}, {self.game.unit}", falling, folder / "curve.png")

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(
            steps=self.steps_done,
            networks=dict(self.model.policy.state_dict()),
            optimizer=self.model.policy.optimizer.state_dict(),
            snapshots=[each.layers for each in self.league.snapshots],
            best=self.best.layers,
            history=self.history,
        )

    def _restore(self, path: Path) -> None:
        checkpoint = Checkpoint.load(path)
        try:
            self.model.policy.load_state_dict(checkpoint.networks)
            self.model.policy.optimizer.load_state_dict(checkpoint.optimizer)
        except (RuntimeError, ValueError):
            raise InputError(f"{path} does not fit the settings.json beside it") from None
        self.model.num_timesteps = checkpoint.steps
        self.league.snapshots = [self._weights(each) for each in checkpoint.snapshots]
        self.best, self.history = self._weights(checkpoint.best), checkpoint.history

    def _policy(self) -> Weights:
        policy = self.model.policy
        return self._weights(copy_layers([*policy.mlp_extractor.policy_net, policy.action_net]))

    def _weights(self, layers: Layers) -> Weights:
        settings = self.settings
        return Weights(
            layers,
            activation="tanh",
            game=settings.game,
            kind="policy",
            observation=settings.observation,
            layout=self.game.layout(settings),
            rules=settings.rules,
            command=settings.command,
            open_folds=False,
            run_outs=PLAYING_RUN_OUTS,
        )

    def _share_left(self) -> float:
        before_this_update = max(self.steps_done - self.settings.update_steps, 0)
        return 1 - before_this_update / self.settings.steps

    def _seed(self, *path: int) -> int:
        return int(streams(self.settings.seed, Purpose.TRAINING, 1, *path)[0])


class _BeforeRollout(BaseCallback):
    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__()
        self._call = call

    def _on_rollout_start(self) -> None:
        self._call()

    def _on_step(self) -> bool:
        return True
