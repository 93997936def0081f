"""Two small classifiers of text, for where no language model may be asked. scripts/train_classifiers.py fits them."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

from recall.core.words import fold

_CODE = re.compile(r"`+[^`]*`+|\[[^]]*\]\([^)]*\)|https?://\S+")
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]+(?:'[^\W\d_]+)?|\d+|[§¶.,:;!?(/=–—-]")
_CLAUSE_ENDS = frozenset(".,:;!?(-–—")
_LONGEST_READ = 2000


def log_odds(classifier: str, features: Iterable[str]) -> float:
    """Above 0 for more likely than not."""
    weights = _weights(classifier)
    return math.fsum(weights.get(feature, 0) for feature in {"", *features})


def text_features(text: str) -> Iterator[str]:
    """Its words, and how it and its clauses begin, which is where a command differs from a statement."""
    plain = _CODE.sub(lambda match: " § " if match[0][0] == "`" else " ¶ ", text[:_LONGEST_READ].replace("’", "'"))
    tokens = [("0" if token.isdigit() else token) for token in _TOKEN.findall(fold(plain))]
    yield from (f"word {token}" for token in tokens)
    yield from (f"pair {first} {second}" for first, second in pairwise(tokens))
    yield from (f"last {''.join(tokens[-1:])}", f"length {len(tokens).bit_length()}")
    for before, word, after in zip(["^", *tokens], tokens, [*tokens[1:], "$"], strict=False):
        if before == "^" or before in _CLAUSE_ENDS:
            yield from (f"opens {word}", f"opens after {before} {word}", f"second after {before} {after}")
            yield from (f"opening ends {before} {word[-length:]}" for length in (1, 2, 3) if len(word) > length)
            yield f"second ends {before} {after[-1]}"


@cache
def _weights(classifier: str) -> Mapping[str, float]:
    return dict(json.loads(Path(__file__).with_name(f"{classifier}.json").read_bytes()))
