"""Fits the two classifiers in recall/repo/classifiers to the examples in scripts/training/, by logistic regression.

The examples were written and labelled by a model. Run this again after changing them, or a classifier's features.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recall.repo import classifiers
from recall.repo.instructions.blocks import read_blocks
from recall.repo.instructions.rules import block_features

EXAMPLES = Path(__file__).with_name("training")
RULE_MARK = "<!--R-->"
_STEPS, _RATE, _PENALTY = 400, 0.3, 0.1
_LEAST_WEIGHT = 0.02

Example = tuple[set[str], bool]


def rule_examples() -> Iterator[Example]:
    for file in sorted(EXAMPLES.glob("*.md")):
        lines = (text := file.read_text(encoding="utf-8")).split("\n")
        yield from ((set(block_features(block)), RULE_MARK in lines[block.line - 1]) for block in read_blocks(text))


def correction_examples() -> Iterator[Example]:
    for line in (EXAMPLES / "prompts.tsv").read_text(encoding="utf-8").splitlines():
        label, _, prompt = line.partition("\t")
        yield set(classifiers.text_features(prompt)), label == "1"


def fitted(examples: list[Example]) -> dict[str, float]:
    counts = Counter(feature for features, _ in examples for feature in features)
    # A word that opens a clause even once says much. Any other feature must recur.
    names = ["", *sorted(name for name, count in counts.items() if count > 1 or name.startswith("opens "))]
    places = {name: place for place, name in enumerate(names)}
    cells = [(row, places[f]) for row, (own, _) in enumerate(examples) for f in sorted({"", *own}) if f in places]
    rows, columns = np.array(cells).T
    labels = np.array([label for _, label in examples], float)
    weights, squares = np.zeros(len(names)), np.full(len(names), 1e-8)
    for _ in range(_STEPS):  # AdaGrad.
        errors = 1 / (1 + np.exp(-np.bincount(rows, weights[columns]))) - labels
        gradient = np.bincount(columns, errors[rows], len(names)) + _PENALTY * weights
        squares += gradient**2
        weights -= _RATE * gradient / np.sqrt(squares)
    return {name: round(float(w), 2) for name, w in zip(names, weights, strict=True) if abs(w) >= _LEAST_WEIGHT}


if __name__ == "__main__":
    for name, examples in (("rules", rule_examples()), ("corrections", correction_examples())):
        text = json.dumps(fitted(list(examples)), ensure_ascii=False, separators=(",", ":"))
        Path(classifiers.__file__).with_name(f"{name}.json").write_text(f"{text}\n", encoding="utf-8")
