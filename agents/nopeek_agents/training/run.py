"""A run's folder: its checkpoints, the files that follow from them, and going on from the last.

Training goes in rounds. Each reseeds everything from the run's seed and its own first step, and
ends in a checkpoint. So a resumed run is the same as an unbroken one.
"""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from threadpoolctl import threadpool_limits

from nopeek_agents.training import ladder, scoring
from nopeek_agents.training.board import Board
from nopeek_agents.training.checkpoint import CHECKPOINT_FILE, Checkpoint, Point, kept
from nopeek_agents.training.console import Display
from nopeek_agents.training.curve import Curve, draw, unit_of
from nopeek_agents.training.env import TrainingEnv
from nopeek_agents.training.folder import folder_for, holding
from nopeek_agents.training.result import Result
from nopeek_agents.training.settings import RunSettings
from nopeek_agents.training.snapshot import PLAYING_RUN_OUTS, Snapshot
from nopeek_env.bots.sb3_archive import NOTES, Notes
from nopeek_env.core.errors import InputError
from nopeek_env.core.files import replacing

_OURS_ALONE = ["rollout_buffer_class", "rollout_buffer_kwargs", "_last_obs", "_last_episode_starts"]


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """The networks are tiny, so idle threads would only spin, and their count changes sums."""
    threads, validating = torch.get_num_threads(), torch.distributions.Distribution._validate_args
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
        torch.distributions.Distribution.set_default_validate_args(validating)


class Run:
    """Nothing is written until the settings, and any checkpoint, are known to work."""

    def __init__(self, settings: RunSettings, model: MaskablePPO, env: TrainingEnv) -> None:
        self.settings, self.model, self.env = settings, model, env
        self.folder, self._display = folder_for(settings), Display(settings)
        self.history: list[Point] = []
        if settings.init and not (self.folder / CHECKPOINT_FILE).exists():
            settings.start.load_into(model.policy)
        self._best, self._board, self._stopped = self.snapshot(), Board(), False
        model.set_logger(Logger(None, [self._board]))
        env.league.beginner = self._best
        env.reset()  # This refuses an opponent that cannot play these rules.
        scoring.check(self._best.bot(), settings)
        if settings.ladder and not self._best.weights:
            raise InputError("a ladder keeps weights files, and this policy takes code to play")
        if settings.ladder and settings.standings.rules not in settings.table_rules:
            raise InputError(f"the ladder {settings.ladder} has other rules: leave them to it")

    @contextlib.contextmanager
    def opened(self) -> Iterator["Run"]:
        with holding(self.folder, self.settings), _one_thread():
            if (self.folder / CHECKPOINT_FILE).exists():
                self._restore()
                self._publish()
            self.settings.save(self.folder)
            with self._display.showing(self.history):
                yield self

    def rounds(self) -> Iterator[int]:
        """The steps to learn for in each. With `init` the first has none, to score the start."""
        settings, played = self.settings, 0
        if settings.init and not self.history:
            self._begin_round()
            yield 0
        while self.model.num_timesteps < settings.steps:
            if self._stopped or played == settings.max_rounds:
                return
            self._begin_round()
            yield min(settings.checkpoint_steps, settings.steps - self.model.num_timesteps)
            played += 1

    def callbacks(self, before_rollout: Callable[[], None], others: Any) -> BaseCallback:
        """With the user's own, in any form that SB3 takes. One that returns False ends the run."""

        def prepare() -> None:
            self.env.league.draw_past()
            self._display.advance(self.model.num_timesteps)
            before_rollout()

        listed = others if isinstance(others, list | tuple) else [others] if others else []
        listed = [
            each if isinstance(each, BaseCallback) else ConvertCallback(each) for each in listed
        ]
        return _Hooks(listed, prepare, self._stop)

    def snapshot(self) -> Snapshot:
        self._learnt_until = time.perf_counter()
        return Snapshot(self.model.policy, self.settings, self.env.wrapper)

    def save(self, latest: Snapshot, score: scoring.Score) -> None:
        steps, logger = self.model.num_timesteps, self.model.logger
        seconds = self._learnt_until - self._round_began
        self.history.append(
            Point(steps=steps, seconds=seconds, score=score.mean, margin=score.margin)
        )
        if kept(self.history) is self.history[-1]:
            self._best = latest
        Checkpoint(
            steps=steps,
            networks=latest.state,
            optimizer=self.model.policy.optimizer.state_dict(),
            snapshots=[each.state for each in self.env.league.snapshots],
            best=self._best.state,
            history=self.history,
            own_parts=self._own_parts(),
        ).save(self.folder)
        self._publish()
        fold_rate = self.env.fold_rate(latest)
        logger.record("eval/score", score.mean)
        logger.record("eval/margin", score.margin)
        logger.record("eval/fold_rate", fold_rate)
        logger.dump(steps)
        self._board.save(self.folder / "tensorboard", steps)
        self._display.checkpoint(self.history[-1], fold_rate)

    def report(self) -> Result:
        """The best checkpoint, and how it does against the baselines."""
        bot, steps = self._best.bot(), self.model.num_timesteps
        with self._display.waiting("Playing the baselines on fresh deals"), _one_thread():
            baselines = scoring.play_baselines(bot, self.settings)
        entered = None
        if self.settings.ladder and steps >= self.settings.steps:
            with self._display.waiting("Playing its pairings on the ladder"):
                entered = ladder.enter(self.settings.ladder, self.folder, steps)
        return Result(
            folder=self.folder,
            bot=bot,
            policy=self.folder / "policy.npz" if self._best.weights else None,
            model=self.model,
            steps=steps,
            steps_per_second=steps and steps / sum(point["seconds"] for point in self.history),
            history=self.history,
            baselines=baselines,
            unit=unit_of(self.settings),
            entered=entered,
        )

    def _begin_round(self) -> None:
        self._round_began = time.perf_counter()
        seed = scoring.seed_for(self.settings, scoring.Use.LEARNING, self.model.num_timesteps)
        set_random_seed(seed % 2**32)
        self.env.seed(seed)
        self.model.set_env(self.model.env or self.env)  # The next `learn` then resets it.

    def _stop(self) -> None:
        self._stopped = True

    def _own_parts(self) -> list[str]:
        policy = self.model.policy
        kinds = type(policy), type(policy.pi_features_extractor), type(self.env.wrapper)
        shipped = ("sb3_contrib.", "stable_baselines3.", "nopeek_agents.")
        return [kind.__name__ for kind in kinds if not kind.__module__.startswith(shipped)]

    def _publish(self) -> None:
        """Write what follows from the checkpoint."""
        for name, policy in (("policy.npz", self._best), ("last.npz", self.snapshot())):
            if policy.weights:
                policy.weights.save(self.folder / name)
        notes = Notes(
            game=self.settings.game,
            rules=[rules.as_dict() for rules in self.settings.table_rules],
            open_folds=False,
            run_outs=PLAYING_RUN_OUTS,
            wrapped=self.env.wrapper.changes_observations,
        )
        setattr(self.model, NOTES, dict(notes))  # SB3 saves any attribute, and loads it again.
        self.model.save(archive := io.BytesIO(), exclude=_OURS_ALONE)
        with replacing(self.folder / "model.zip") as file:
            file.write(archive.getbuffer())
        draw([Curve(self.folder.name, self.history)], self.settings, self.folder / "curve.png")

    def _restore(self) -> None:
        saved, policy = Checkpoint.load(self.folder), self.model.policy
        if saved.own_parts != self._own_parts():
            parts = " and ".join(saved.own_parts) or "no policy class or wrapper of its own"
            raise InputError(f"{self.folder} was trained with {parts}: give train() the same")
        try:
            policy.load_state_dict(saved.networks)
            # The optimiser's options stay this device's own.
            state = {"state": saved.optimizer["state"]}
            policy.optimizer.load_state_dict(policy.optimizer.state_dict() | state)
            self._best, *past = map(self._best.holding, (saved.best, *saved.snapshots))
        except (RuntimeError, ValueError, KeyError):
            path = self.folder / CHECKPOINT_FILE
            raise InputError(f"{path} does not fit the settings.json beside it") from None
        self.env.league.snapshots.extend(past)
        self.model.num_timesteps, self.history = saved.steps, saved.history


class _Hooks(CallbackList):
    def __init__(
        self, others: list[BaseCallback], prepare: Callable[[], None], stop: Callable[[], None]
    ) -> None:
        super().__init__(others)
        self._prepare, self._stop = prepare, stop

    def _on_rollout_start(self) -> None:
        self._prepare()
        super()._on_rollout_start()

    def _on_step(self) -> bool:
        if not (going_on := super()._on_step()):
            self._stop()
        return going_on
