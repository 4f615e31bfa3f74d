"""Read No Peek's `cards` observation with one small network for every seat, blind to suits' names.

It turns each seat's cards into a distribution over how strong its hand will be in the end. Were the
hands independent, those would give each seat's equity. That prediction is trained as a side task,
and the policy reads it beside the pot.
"""

from collections.abc import Mapping

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from nopeek_env import Rules
from nopeek_env.core.cards import NUM_RANKS, NUM_SUITS
from nopeek_env.core.rules import resolve_rules
from nopeek_env.games.no_peek.observation import find_layout

_LEVELS = 64  # Of strength. They must tell a pair of nines from a pair of eights.
_WIDTH = 96
_TINY = 1e-6
_SEAT_FLAGS = ("live", "leader", "turned_last", "yet_to_act", "cards_left")


class SeatNetwork(BaseFeaturesExtractor):
    def __init__(self, space: spaces.Box, rules: Mapping[str, object]) -> None:
        super().__init__(space, 1)
        played = resolve_rules(Rules, rules, {})
        self._layout, self._seats = find_layout("cards", played), played.num_players
        blank = self._fields(torch.zeros(1, *space.shape))
        self.strengths = nn.Sequential(
            nn.Linear(_hands(blank).shape[-1], _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _LEVELS),
        )
        # The chance of being below each level, with a draw counted as half.
        self.register_buffer("below", torch.ones(_LEVELS, _LEVELS).triu() - torch.eye(_LEVELS) / 2)
        self._features_dim = self(torch.ones(1, *space.shape)).shape[-1]

    def equities(self, observations: Tensor) -> Tensor:
        """By seat, clockwise from the observer's."""
        fields = self._fields(observations)
        chances, live = self.strengths(_hands(fields)).softmax(-1), fields["seats.live"]
        beaten = (chances @ self.below + _TINY).log() * live[..., None]
        wins = (chances * (beaten.sum(1, keepdim=True) - beaten).exp()).sum(-1) * live + _TINY
        shares: Tensor = wins / wins.sum(1, keepdim=True)
        return shares

    def forward(self, observations: Tensor) -> Tensor:
        with torch.no_grad():  # The side task alone trains it: PPO's gradient is mostly noise.
            equities = self.equities(observations)
        fields = self._fields(observations)
        pot, price, live = fields["pot"], fields["price"], fields["seats.live"].sum(1)
        own, odds = equities[:, 0], price / (pot + price)
        rival = (40 * equities[:, 1:]).softmax(1)  # Nearly all on the likeliest winner.
        table = [
            (4 * (own - 1 / live)).clamp(-1, 1),
            (8 * (own - odds)).clamp(-1, 1),
            (2 * own * pot).clamp(max=1),
            (1 + 16 * pot).log() / 6,
            (4 * price).clamp(max=1),
            odds,
            1 / live,
            *(fields[name] for name in ("bets_left", "min_wager")),
        ]
        counts = _by_suit(fields).sum(2)
        sets = [(counts - more).clamp(0, 1).sum(-1) / 3 for more in range(3)]
        seats = torch.stack([equities, *(fields[f"seats.{f}"] for f in _SEAT_FLAGS), *sets], -1)
        parts = [torch.stack(table, 1), seats.flatten(1), (rival[..., None] * seats[:, 1:]).sum(1)]
        if "seats.behind" in fields:
            chips = torch.cat([fields["seats.behind"], fields["sizes.amount"]], 1)
            parts.append(chips / (chips + pot[:, None]))
        return torch.cat(parts, 1)

    def _fields(self, observations: Tensor) -> dict[str, Tensor]:
        return self._layout.split(observations, self._seats)


def _by_suit(fields: Mapping[str, Tensor]) -> Tensor:
    return torch.unflatten(fields["seats.showing"], -1, (NUM_SUITS, NUM_RANKS))


def _hands(fields: Mapping[str, Tensor]) -> Tensor:
    """Each seat's counts by rank and by length of suit, and how many such cards are gone."""
    cards, left = _by_suit(fields), 7 * fields["seats.cards_left"][..., None]
    ranks, suits = cards.sum(2), cards.sum(3)
    gone = ranks.sum(1, keepdim=True) + fields["up_card_rank"][:, None]
    steps = torch.arange(7, device=cards.device)
    longer = (suits[..., None] - steps[:5]).clamp(0, 1)  # By suit: over 0 cards, over 1, and so on.
    suits_gone = (suits.sum(1, keepdim=True) - suits)[..., None] / 4
    parts = [
        *((ranks - more).clamp(0, 1) for more in range(3)),
        (ranks - 3).clamp(min=0).sum(-1, keepdim=True),
        ranks.clamp(max=1) * (gone - ranks),
        (gone - ranks) / 2,
        longer.sum(2) / 2,
        (longer * suits_gone).sum(2),
        (left - steps).clamp(0, 1),
    ]
    return torch.cat(parts, -1)
