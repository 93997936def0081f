"""How sure a model was of its reply, and where it nearly wrote something else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from recall.core.chat import Token

_LEAST_ODDS = 0.25
_STYLE = ("", "as")


@dataclass(frozen=True)
class Fork:
    text: str
    """The reply up to there, with the other token. The model has read all but that token, so going on is cheap."""
    likelihood: float
    odds: float
    """The other token's probability, divided by that of the one which was written."""


def likelihood(tokens: Sequence[Token]) -> float:
    return math.prod(map(_probability, tokens))


def forks(tokens: Sequence[Token]) -> list[Fork]:
    """The closest first. The first token only says whether there is a query."""
    found = []
    for place, token in enumerate(tokens[1:], 1):
        before = "".join(each.text for each in tokens[:place])
        for other, probability in token.probabilities.items():
            odds = probability / max(_probability(token), 1e-9)
            if odds >= _LEAST_ODDS and _plain(token.text) and _plain(other) not in (*_STYLE, _plain(token.text)):
                found.append(Fork(before + other, likelihood(tokens[:place]) * probability, odds))
    return sorted(found, key=lambda fork: -fork.odds)


def _probability(token: Token) -> float:
    """With that of its other spellings."""
    return sum(each for text, each in token.probabilities.items() if _plain(text) == _plain(token.text))


def _plain(text: str) -> str:
    return text.strip(" \n;").lower()
