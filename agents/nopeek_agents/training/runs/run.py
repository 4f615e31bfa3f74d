"""A training run: its checkpoints, the files that follow from them, and going on from the last.

Training goes in stages, from one checkpoint to the next. Each reseeds everything from the run's
seed and its own first step. So a resumed run is the same as an unbroken one.
"""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import set_random_seed
from threadpoolctl import threadpool_limits

from nopeek_agents.training.checkpoint import (
    MODEL_FILE,
    POLICY_FILES,
    TrainingCheckpoint,
    described,
    model_notes,
)
from nopeek_agents.training.rollouts.env import TrainingEnv
from nopeek_agents.training.rollouts.snapshot import PLAYING_RUN_OUTS, Snapshot
from nopeek_agents.training.runs import scoring
from nopeek_agents.training.runs.folder import RunFolder, write_files
from nopeek_agents.training.runs.logs import StageLog, print_checkpoint, warn_of_collapse
from nopeek_agents.training.runs.results import Result
from nopeek_agents.training.settings import RunSettings
from nopeek_env.arena.results.curves import Curve, Outline, draw, unit_of
from nopeek_env.bots.runs import CHECKPOINT_FILE, ONNX_FILE, POLICY_FILE, Point, Scores, kept
from nopeek_env.bots.sb3_archive import NOTES, Notes
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.errors import InputError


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


class TrainingRun:
    """Nothing is written until the settings, and any checkpoint, are known to work."""

    def __init__(
        self, settings: RunSettings, folder: RunFolder, model: MaskablePPO, env: TrainingEnv
    ) -> None:
        self.settings, self.model, self.env = settings, model, env
        self._home, self.folder = folder, folder.path
        self.history: list[Point] = []
        if settings.init and not (self.folder / CHECKPOINT_FILE).exists():
            settings.start.load_into(model.policy, settings.observation, self._own_parts())
        self._best, self._collapsed = self.snapshot(), False
        self._prepare_model()
        env.league.beginner = self._best
        env.reset()  # This refuses an opponent that cannot play these rules.
        scoring.check(self._best.bot(), settings, folder.locate)

    @contextlib.contextmanager
    def opened(self) -> Iterator["TrainingRun"]:
        with self._home.held(), _one_thread():
            if (self.folder / CHECKPOINT_FILE).exists():
                self._restore()
            if self.settings.ladder:
                trained = {self.folder: self.model.num_timesteps}
                scoring.check_ladder_entries(self.settings, trained, self._best.has_a_file)
            if self.history:
                self._publish()
            self._home.begin()
            for point in self.history:
                print_checkpoint(point, self.settings)
            with (
                showing_progress(self.settings.progress) as self._show,
                contextlib.ExitStack() as self._closing,
            ):
                yield self

    def stages(self) -> Iterator[int]:
        """The steps to learn for in each. With `init` the first has none, to score the start."""
        settings, played = self.settings, 0
        if settings.init and not self.history:
            self._begin_stage()
            yield 0
        while self.model.num_timesteps < settings.steps:
            if self._hooks.stopped or played == settings.max_rounds:
                return
            self._begin_stage()
            yield min(settings.checkpoint_steps, settings.steps - self.model.num_timesteps)
            played += 1

    def callbacks(self, before_rollout: Callable[[], None], others: MaybeCallback) -> BaseCallback:
        """With the user's own, in any form that SB3 takes. One that returns False ends the run."""

        def prepare() -> None:
            self._check_finite()
            if self.model.num_timesteps > self._first_step:
                self._log_update()
            self.env.league.draw_past()
            done = self.model.num_timesteps / self.settings.steps
            self._show(f"Training seed {self.settings.seed}", done)
            before_rollout()

        listed = others if isinstance(others, list | tuple) else [others] if others else []
        callbacks = [
            each if isinstance(each, BaseCallback) else ConvertCallback(each) for each in listed
        ]
        self._hooks = _Hooks(callbacks, prepare)
        return self._hooks

    def snapshot(self) -> Snapshot:
        self._learnt_until = time.perf_counter()
        self._check_finite()
        return Snapshot(self.model.policy, self.settings, self.env.wrapper)

    def save(self, latest: Snapshot, scores: Scores) -> None:
        steps, logger = self.model.num_timesteps, self.model.logger
        seconds = self._learnt_until - self._stage_began
        self._add_point(Point(steps=steps, seconds=seconds, **scores))
        if kept(self.history) is self.history[-1]:
            self._best = latest
        fold_rate = self.env.fold_rate(latest)
        for name, figure in {**scores, "fold_rate": fold_rate}.items():
            logger.record(f"eval/{name}", figure)
        self._log_update()
        self._log.keep(self.folder, len(self.history))  # First, as no later stage would write it.
        self._closing.close()
        checkpoint = TrainingCheckpoint(
            steps=steps,
            networks=latest.state,
            optimizer=self.model.policy.optimizer.state_dict(),
            snapshots=[each.state for each in self.env.league.snapshots],
            best=self._best.state,
            history=self.history,
            own_parts=self._own_parts(),
            activation=described(self.model.policy.activation_fn),
            policy_kwargs=self._policy_kwargs(),
        )
        write_files(self.folder, {CHECKPOINT_FILE: checkpoint.as_bytes()})
        self._publish()
        print_checkpoint(self.history[-1], self.settings)
        self._collapsed = self._collapsed or warn_of_collapse(steps, fold_rate, self.settings)

    def report(self) -> Result:
        """The best checkpoint, and how it does against the baselines."""
        bot, steps = self._best.bot(), self.model.num_timesteps
        with _one_thread():
            policy = self._leave_policy()
            baselines = scoring.play_baselines(bot, self.settings)
        entered = None
        if self.settings.ladder and steps >= self.settings.steps:
            entered = scoring.enter_on_ladder(self.settings, self.folder, steps)
        result = Result(
            folder=self.folder,
            bot=bot,
            policy=policy,
            model=self.model,
            steps=steps,
            steps_per_second=steps and steps / sum(point["seconds"] for point in self.history),
            history=self.history,
            baselines=baselines,
            unit=unit_of(Outline.of(self.settings)),
            entered=entered,
        )
        result.save()
        return result

    def _leave_policy(self) -> Path | None:
        """Exporting takes seconds, so a network that no .npz can hold is written only here."""
        path = self.folder / ONNX_FILE
        if self._best.weights:
            return self.folder / POLICY_FILE
        if not (self.history and (data := self._best.onnx)):
            return None
        if not (path.exists() and path.read_bytes() == data):
            write_files(self.folder, {ONNX_FILE: data})
        return path

    def _add_point(self, point: Point) -> None:
        """Scores against a bot that has since changed cannot be compared with new ones."""
        if judges := self._home.changed_judges:
            point["judges"] = judges
        if self.history and self.history[-1].get("judges", "") != judges:
            scores = scoring.score_checkpoint(self._best.bot(), self.settings, self._home.locate)
            best: Scores = kept(self.history)
            best.update({**scores, "judges": judges})
        self.history.append(point)

    def _begin_stage(self) -> None:
        self._log = StageLog()
        self._closing.callback(self._log.discard)
        self._closing.callback(self.model.logger.output_formats.remove, self._log)
        self.model.logger.output_formats.append(self._log)
        self._stage_began, self._first_step = time.perf_counter(), self.model.num_timesteps
        seed = scoring.seed_for(self.settings, scoring.Use.LEARNING, self.model.num_timesteps)
        set_random_seed(seed % 2**32)
        self.env.seed(seed)
        self.model.set_env(self.model.env or self.env)  # The next `learn` then resets it.

    def _own_parts(self) -> list[str]:
        policy = self.model.policy
        kinds = type(policy), type(policy.pi_features_extractor), type(self.env.wrapper)
        shipped = ("sb3_contrib.", "stable_baselines3.", "nopeek_agents.")
        return [kind.__name__ for kind in kinds if not kind.__module__.startswith(shipped)]

    def _policy_kwargs(self) -> dict[str, str]:
        return {name: described(value) for name, value in self.model.policy_kwargs.items()}

    def _prepare_model(self) -> None:
        """Whoever saves it gets a plain MaskablePPO, which trains on in any environment."""
        self.model.rollout_buffer_class, self.model.rollout_buffer_kwargs = None, {}
        self.model.set_logger(Logger(None, []))
        notes = Notes(
            game=self.settings.game,
            rules=[rules.as_dict() for rules in self.settings.table_rules],
            open_folds=False,
            run_outs=PLAYING_RUN_OUTS,
            wrapped=self.env.wrapper.changes_observations,
        )
        setattr(self.model, NOTES, dict(notes))  # SB3 saves any attribute, and loads it again.

    def _check_finite(self) -> None:
        if not all(each.isfinite().all() for each in self.model.policy.parameters()):
            raise InputError(
                f"training diverged: by {self.model.num_timesteps:,} steps the network holds NaN "
                "or infinity, so it is not saved. The usual causes are a learning_rate too high, "
                "and a wrapper's rewards or observations too large"
            )

    def _log_update(self) -> None:
        """After the update. SB3 logs before it, and so would leave out a stage's last."""
        if len(episodes := self.env.finished_episodes()):
            self.model.logger.record("rollout/ep_rew_mean", episodes[:, 0].mean())
            self.model.logger.record("rollout/ep_len_mean", episodes[:, 1].mean())
        self.model.dump_logs()

    def _publish(self) -> None:
        """Write what follows from the checkpoint, where it is not there already."""
        for name, policy in zip(POLICY_FILES, (self._best, self.snapshot()), strict=True):
            if policy.weights and not _holds(self.folder / name, policy.weights):
                policy.weights.save(self.folder / name)
        is_stale = model_notes(self.folder).get("num_timesteps") != self.model.num_timesteps
        if is_stale or not (self.folder / "curve.png").exists():
            curves = [Curve(self.folder.name, self.history)]
            draw(curves, Outline.of(self.settings), self.folder / "curve.png")
        if is_stale:
            self.model.save(archive := io.BytesIO(), exclude=["_last_obs", "_last_episode_starts"])
            write_files(self.folder, {MODEL_FILE: archive.getvalue()})

    def _restore(self) -> None:
        saved, policy = TrainingCheckpoint.load(self.folder), self.model.policy
        if saved.own_parts != self._own_parts():
            parts = " and ".join(saved.own_parts) or "no policy class or wrapper of its own"
            raise InputError(f"the run was trained with {parts}: give train() the same")
        now = self._policy_kwargs()
        was = saved.policy_kwargs or now | {
            "activation_fn": saved.activation or now["activation_fn"]
        }
        for name in was | now:
            if was.get(name) != now.get(name):
                raise InputError(
                    f"the run was trained with {name} = {was.get(name)}, not {now.get(name)}: "
                    "give train() the same policy_kwargs"
                )
        try:
            policy.load_state_dict(saved.networks)
            # The optimiser's options stay this device's own.
            state = {"state": saved.optimizer["state"]}
            policy.optimizer.load_state_dict(policy.optimizer.state_dict() | state)
            self._best, *past = map(self._best.holding, (saved.best, *saved.snapshots))
        except (RuntimeError, ValueError, KeyError):
            raise InputError(f"the run's {CHECKPOINT_FILE} does not fit its settings") from None
        self.env.league.snapshots.extend(past)
        self.model.num_timesteps, self.history = saved.steps, saved.history


def _holds(path: Path, weights: Weights) -> bool:
    try:
        stored = load_weights(path).layers
    except InputError:
        return False
    return len(stored) == len(weights.layers) and all(
        np.array_equal(*pair)
        for layers in zip(stored, weights.layers, strict=True)
        for pair in zip(*layers, strict=True)
    )


class _Hooks(CallbackList):
    stopped = False

    def __init__(self, others: list[BaseCallback], prepare: Callable[[], None]) -> None:
        super().__init__(others)
        self._prepare = prepare

    def _on_rollout_start(self) -> None:
        self._prepare()
        super()._on_rollout_start()

    def _on_step(self) -> bool:
        self.stopped = not super()._on_step()
        return not self.stopped
