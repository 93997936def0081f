"""Decides which taught questions a model is shown as examples."""

import re
from collections.abc import Iterable, Sequence

from recall.core.notes import Hit, Note
from recall.core.ports import Embedder
from recall.core.schema import NamedValue

PLACES = 3
# A small model copies an example whether it fits or not.
_LEAST_SMALL_SCORE, _LEAST_SMALL_COSINE = 0.4, 0.6
_BLANK = "X"
_SAME_BLANKS_BONUS = 0.1


def choose_examples(
    question: str, values: Sequence[NamedValue], taught: Sequence[Hit], embedder: Embedder | None, *, small: bool
) -> list[Note]:
    """Best first. Questions are compared without their values, or any question about Texas would seem close."""
    asked = _blanked(question, (value.value for value in values))
    shapes = [_blanked(hit.note.text, re.findall(r"'%?([^']+?)%?'", hit.note.sql or "")) for hit in taught]
    vectors = embedder.embed([asked, *shapes], is_query=True) if embedder and len(taught) > PLACES else None
    cosines = [0.0] * len(taught) if vectors is None else (vectors[1:] @ vectors[0]).tolist()
    merits = [
        hit.score if vectors is None else cosine + _SAME_BLANKS_BONUS * (shape.count(_BLANK) == asked.count(_BLANK))
        for hit, shape, cosine in zip(taught, shapes, cosines, strict=True)
    ]
    ranked = sorted(zip(merits, cosines, taught, strict=True), key=lambda each: -each[0])
    return [
        hit.note
        for _, cosine, hit in ranked
        if not small or hit.score >= _LEAST_SMALL_SCORE or cosine >= _LEAST_SMALL_COSINE
    ][:PLACES]


def _blanked(text: str, values: Iterable[str]) -> str:
    text = text.lower()
    for value in sorted({value.lower() for value in values}, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", _BLANK, text) if value in text else text
    return text
