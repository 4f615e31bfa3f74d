"""Train a bot with PPO: `python train/ppo.py --help`, or `train(Settings(...))` from Python.

This file is the whole recipe: settings, environment, model, learn, score, save. It is also what
`nopeek-train` runs. Copy it and change it. A setting that you add becomes a flag.
"""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from nopeek_agents.training import kinds
from nopeek_agents.training.command import run_command
from nopeek_agents.training.kinds import Fraction, Positive, Schedule, Weight, scheduled, whole
from nopeek_agents.training.runs.results import Result
from nopeek_agents.training.settings import ByGame, RunSettings, same_as, setting, settings_class
from nopeek_agents.training.wrapper import Wrapper
from nopeek_env.core.errors import require_extra

if TYPE_CHECKING:
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3.common.type_aliases import MaybeCallback

# The learner is not told whom it faces, so it learns a best response to the whole mix. What it
# does to beat `equity` leaves it open to a better player, and `self` and `past` punish that. Every
# `self` seat teaches, so at six seats it meets itself most. The weak bots show it odd lines of
# play, and a larger share of them would make it loose.
WEAK_BOTS = dict.fromkeys(["heuristic", "caller", "maniac", "random"], 1)
LEAGUE = ByGame(
    no_peek={"equity": 80, "self": 72, "past": 5} | WEAK_BOTS,
    golf={"heuristic": 2, "lookahead": 1, "self": 1},
)
# With stacks `equity` loses so much to traps that even a small share makes setting them pay.
TABLE_STAKES_LEAGUE = {"equity": 2, "self": 160, "past": 32} | WEAK_BOTS
ALIKE = 0.5  # The share of hands in which one member takes every other seat, as in a match.
EXPLORE = 0.05  # `past` acts at random this often, so that the learner meets every line of play.

# Rewards are divided by this, to bring returns near 1. The critic starts at that size, and shares
# one gradient clip with the policy, which a larger value loss would starve. No Peek's pots grow
# faster than its table, so the power also stops large tables drowning small ones in a mixed run.
REWARD_UNIT = ByGame(
    no_peek=lambda rules: (
        max(rules.bet_sizes[-1], rules.stack / 12) * (rules.num_players / 2) ** 1.5
    ),
    golf=lambda rules: 10,
)
# Advantages are multiplied by this. In a large pot they are noisy and the decision is seldom close,
# so it would drown the small pots, where most is to be learnt. The best play stays the same.
EMPHASIS = ByGame(no_peek=lambda tables: tables.pot**-0.5, golf=lambda tables: 1)
# Heads-up, folding is so seldom right that with less the policy stops trying it, and never learns.
ENTROPY = ByGame(
    no_peek=lambda rules: 0.05 if rules.stack or rules.num_players > 2 else 0.25,
    golf=lambda rules: 0.05,
)
STEPS = ByGame(no_peek=12_000_000, golf=2_000_000)
# The most tables, and the largest batch. Each step of either has a fixed cost in Python.
WIDEST = ByGame(no_peek=4096, golf=1024)
EXTRACTOR = "features_extractor_class"
CRITIC_WARMUP_RATE = 4e-3  # A new critic has everything to learn, however gentle the fine-tuning.


@settings_class
class Settings(RunSettings):
    """Each is a flag, a key of the `--config` file and a keyword. PPO's have SB3's names.

    `RunSettings` adds the rules, the folder, seeds and scoring.
    """

    steps: kinds.Steps = setting(
        lambda run: 3_000_000 if run.network == "seats" else STEPS(run),
        "Decisions to train on: by default 12 million, 3 million with --network seats, and 2 "
        "million in Golf.",
        heading="What it learns from",
    )
    total_timesteps: int = same_as("steps")
    observation: str = setting(
        lambda run: run.start.observation if run.init else "features",
        "features (the default) includes each seat's equity. With cards, it must learn that too.",
    )
    reward: str = setting(
        "luck_free",
        "luck_free has the same mean as chips (points in Golf), with less variance. "
        "With chips at six seats, PPO learns to fold every hand.",
    )
    run_outs: Annotated[int, whole(16, 256)] = setting(
        256,
        "Monte Carlo rollouts behind each equity that is seen in training; a quarter as many "
        "others are behind the rewards. Fewer are faster and noisier.",
    )
    opponents: kinds.Shares = setting(
        lambda run: "ladder" if run.ladder else "league",
        "Comma-separated bots, each with an optional share: equity=3,self,past. self is the "
        "policy, past its checkpoints, league (the default) a mix of both with the "
        "baselines, and ladder the mix of --ladder.",
    )
    baselines: kinds.Names = setting(
        ByGame(
            no_peek="random,caller,maniac,heuristic,equity,expert",
            golf="random,heuristic,lookahead",
        ),
        "The bots in the closing report. A default run never meets expert before it.",
    )

    network: kinds.Network = setting(
        lambda run: (
            run.start.network
            if run.init
            else ("seats" if (run.game, run.observation) == ("no_peek", "cards") else "mlp")
        ),
        "mlp reads the observation as it is. seats, the default for No Peek's cards, first "
        "predicts each seat's equity with one network for them all, which ignores suits' names.",
        heading="The networks",
    )
    hidden: kinds.Widths = setting(
        lambda run: run.start.hidden if run.init else [64, 64],
        "Layer widths of the policy, and of the critic, which shares none. "
        "By default 64,64, as the features leave little to work out.",
    )
    net_arch: kinds.Widths = same_as("hidden")
    activation: kinds.Activation = setting(
        lambda run: run.start.activation if run.init else "relu",
        "relu (the default) is quicker than tanh.",
    )

    tables: Annotated[int, whole(1, 65_536)] = setting(
        lambda run: min(max(16, 1 << (run.steps // run.n_steps // 128).bit_length()), WIDEST(run)),
        "Tables played at once. By default 16 to 4,096, depending on --steps. "
        "More are faster, but give fewer updates.",
        heading="Each rollout",
    )
    n_envs: int = same_as("tables")
    n_steps: Annotated[int, whole(2, 65_536)] = setting(
        lambda run: 8 * round(run.own_seats),
        "Decisions at each table between updates; by default 8 for each of the learner's seats.",
    )
    gamma: Fraction = setting(1.0, "The discount. A chip is worth the same whenever it is won.")
    gae_lambda: Fraction = setting(
        ByGame(no_peek=0.75, golf=0.5),
        "Lower trusts the critic more. Luck-free rewards come early, so it can be low.",
    )

    batch_size: Annotated[int, whole(2, 2**26)] = setting(
        lambda run: min(max(run.tables * run.n_steps // 8, 64), WIDEST(run)),
        "By default an eighth of a rollout, from 64 to 4,096.",
        heading="Each update",
    )
    n_epochs: Annotated[int, whole(1, 100)] = setting(
        1, "Passes over each rollout. New hands teach more than repeated ones."
    )
    optimizer: kinds.Optimizer = setting(
        "soap", "soap is Adam on decorrelated inputs, and needs fewer hands. adam is SB3's own."
    )
    learning_rate: Fraction = setting(
        lambda run: (1e-2 if run.batch_size >= 4096 else 6e-3) / (10 if run.init else 1),
        "At the start: 0.006, or 0.01 with batches of 4,096 or more. With --init a tenth of "
        "that, to keep what was learnt.",
    )
    learning_rate_schedule: Schedule = setting(
        "linear",
        "constant; linear or cosine, down to 0; or factors over the run, such as 0,1,1,0. "
        "Close decisions differ by hundredths of a chip, and settle only as the rate falls.",
    )
    ent_coef: Fraction = setting(
        lambda run: 0.005 if run.init else min(map(ENTROPY(run), run.table_rules)),
        "The entropy bonus, which keeps close decisions open: 0.05, or 0.25 heads-up at fixed "
        "stakes, or 0.005 with --init.",
    )
    ent_coef_schedule: Schedule = setting(
        "linear", "As for the learning rate. It ends at 0, as the bot plays its likeliest action."
    )
    clip_range: Positive = setting(0.2, "How far an update may move an action's probability.")
    clip_range_schedule: Schedule = setting("constant", "As for the learning rate.")
    clip_range_vf: Positive | None = setting(None, "A clip for the critic, in units of reward.")
    normalize_advantage: bool = setting(True, "Normalise advantages within each batch.")
    vf_coef: Weight = setting(0.5, "The weight of the critic's loss.")
    max_grad_norm: Positive = setting(
        0.5, "The gradient clip, which limits the effect of rare huge pots."
    )
    target_kl: Positive | None = setting(
        0.05,
        "End an update at this KL divergence. A large early step can make the policy always fold.",
    )
    critic_warmup: Annotated[int, whole(0, 10**12)] = setting(
        lambda run: min(run.steps // 2, 500_000) if run.init and not run.start.has_critic else 0,
        "Steps in which the critic alone learns. A .npz has none, and a random one would lead "
        "the policy astray, so with --init this is half the run, up to 500,000.",
    )

    def league(self) -> Mapping[str, float]:
        return TABLE_STAKES_LEAGUE if self.table_rules[0].as_dict().get("stack") else LEAGUE(self)


def train(
    settings: Settings,
    *,
    policy: "str | type[MaskableActorCriticPolicy]" = "MlpPolicy",
    policy_kwargs: Mapping[str, object] | None = None,
    callback: "MaybeCallback" = None,
    wrapper: Wrapper | None = None,
) -> Result:
    """`policy`, `policy_kwargs` and `callback` are as in Stable-Baselines3."""
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib", "onnxscript")
    import torch
    from stable_baselines3.common.utils import ConstantSchedule

    from nopeek_agents.training.rollouts.buffer import SeatBuffer
    from nopeek_agents.training.rollouts.env import League, TrainingEnv
    from nopeek_agents.training.rollouts.model import TablesPPO
    from nopeek_agents.training.runs.folder import RunFolder
    from nopeek_agents.training.runs.run import TrainingRun
    from nopeek_agents.training.runs.scoring import score_checkpoint
    from nopeek_agents.training.runs.seeds import train_seeds
    from nopeek_agents.training.seat_network import SeatNetwork
    from nopeek_agents.training.soap import Soap

    if not settings.resume:
        kinds.check_peak_rate(settings.learning_rate, settings.learning_rate_schedule)
    if settings.seeds > 1:
        one_seed = functools.partial(
            train, policy=policy, policy_kwargs=policy_kwargs, callback=callback, wrapper=wrapper
        )
        return train_seeds(one_seed, settings)

    # The environment. Folding with no bet to face never gains, so it masks that.
    folder = RunFolder(settings)
    league = League(settings, ALIKE, EXPLORE, folder.locate)
    env = TrainingEnv(settings, league, REWARD_UNIT(settings), settings.run_outs, wrapper)

    # The model is a MaskablePPO. Its buffer keeps each seat's decisions apart, so that every `self`
    # seat teaches.
    network: dict[str, object] = {
        "net_arch": settings.hidden,
        "activation_fn": {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}[settings.activation],
        "optimizer_class": {"soap": Soap, "adam": torch.optim.Adam}[settings.optimizer],
    }
    is_plain = policy == "MlpPolicy" and not env.wrapper.changes_observations
    if settings.network == "seats" and is_plain and EXTRACTOR not in (policy_kwargs or {}):
        rules = settings.table_rules[0].as_dict()
        network |= {EXTRACTOR: SeatNetwork, "features_extractor_kwargs": {"rules": rules}}
    model = TablesPPO(
        policy,
        env,
        n_steps=settings.n_steps,
        batch_size=settings.batch_size,
        n_epochs=settings.n_epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range_vf=settings.clip_range_vf,
        normalize_advantage=settings.normalize_advantage,
        vf_coef=settings.vf_coef,
        max_grad_norm=settings.max_grad_norm,
        target_kl=settings.target_kl,
        rollout_buffer_class=SeatBuffer,
        rollout_buffer_kwargs={"env": env, "emphasis": EMPHASIS(settings)},
        policy_kwargs={**network, **(policy_kwargs or {})},
        seed=settings.seed % 2**32,
        device=kinds.check_device(settings.device),
    )

    def follow_schedules() -> None:
        """By the whole run's progress: SB3's own would start again with each stage."""
        done = model.num_timesteps / settings.steps
        warming_up = model.num_timesteps < settings.critic_warmup
        for name, parameter in model.policy.named_parameters():
            if "value_net" not in name:  # It decides the action.
                parameter.requires_grad_(not warming_up)
        rate = scheduled(settings.learning_rate, settings.learning_rate_schedule, done)
        clip = scheduled(settings.clip_range, settings.clip_range_schedule, done)
        model.learning_rate = CRITIC_WARMUP_RATE if warming_up else rate
        model.lr_schedule = ConstantSchedule(model.learning_rate)
        model.clip_range = ConstantSchedule(clip)
        model.ent_coef = scheduled(settings.ent_coef, settings.ent_coef_schedule, done)

    # Learn, score and save, a stage at a time. The run starts from `init` or its last checkpoint.
    with TrainingRun(settings, folder, model, env).opened() as run:
        callbacks = run.callbacks(follow_schedules, callback)
        for steps in run.stages():
            model.learn(steps, callbacks, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
            latest = run.snapshot()
            league.snapshots.append(latest)
            run.save(latest, score_checkpoint(latest.bot(), settings, folder.locate))

    # The scores so far helped to choose the policy, so it is reported on deals that it never saw.
    return run.report()


def main() -> None:
    run_command(Settings, train)


if __name__ == "__main__":
    main()
