"""The paths inside sampled JSON documents, without the keys and values that are someone's data."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from recall.core.pii.columns import why_personal
from recall.core.pii.names import is_personal_key
from recall.core.pii.text import scrub
from recall.core.schema import DEEPEST_PATH, Column, InnerPath, Step

LONGEST_DOCUMENT = 500_000

_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", dict: "object", list: "array"}
_FIELD_NAME = re.compile(r"[$@]?[^\W\d][\w .:-]{0,39}")
_MOST_DIGITS = 2
_MOST_ITEMS = 20
_MOST_CATEGORIES, _LONGEST_CATEGORY = 8, 30
_FEW_KEYS, _MANY_KEYS, _MOST_KEYS = 8, 50, 200


def json_paths(texts: Sequence[str], is_listed: Callable[[str], bool], *, masks: bool) -> tuple[InnerPath, ...]:
    """The commonest first. Empty unless most texts are documents, which may be cut off.

    `is_listed` says whether the owner masks columns of a key's name.
    """
    documents = list(_parsed(texts))
    if len(documents) * 2 <= len(texts):
        return ()
    found = _Walk(is_listed, masks).paths(documents, (), is_private=False)
    return tuple(path for _, path in sorted(found, key=lambda pair: (-pair[0], str(pair[1].steps))) if path.steps)


def _parsed(texts: Sequence[str]) -> Iterator[object]:
    from pydantic_core import from_json  # Not at the top, where every query would wait for it.

    for text in texts:
        with suppress(ValueError):
            # A partial reading stops at the first value's end, and would take "[1] cited" for a list.
            if isinstance(document := from_json(text, allow_partial=len(text) >= LONGEST_DOCUMENT), dict | list):
                yield document


class _Walk:
    def __init__(self, is_listed: Callable[[str], bool], masks: bool) -> None:
        self._is_listed = is_listed
        self._masks = masks

    def paths(
        self, values: Sequence[Any], steps: tuple[str | Step, ...], *, is_private: bool
    ) -> Iterator[tuple[int, InnerPath]]:
        """Each path with how often it was seen. `values` are all that were found at these steps."""
        key = next((step for step in reversed(steps) if isinstance(step, str)), "")
        if self._masks and is_personal_key(key):
            yield len(values), InnerPath(steps, "masked")
            return
        is_private = is_private or is_personal_key(key) or self._is_listed(key) or Step.ANY_KEY in steps
        children = _children(values) if len(steps) < DEEPEST_PATH and not self._is_listed(key) else {}
        leaves = [v for v in values if v is not None and not (children and isinstance(v, dict | list))]
        if leaves or not children:
            types = "|".join(sorted({_TYPES[type(leaf)] for leaf in leaves})) or "null"
            yield len(leaves), InnerPath(steps, types, () if is_private else _categories(key, leaves))
        for step, inner in children.items():
            is_secret = step == "value" and any(map(_names_something_personal, values))
            yield from self.paths(inner, (*steps, step), is_private=is_private or is_secret)


def _children(values: Sequence[Any]) -> dict[str | Step, list[Any]]:
    objects = [value for value in values if isinstance(value, dict)]
    by_key: dict[str, list[Any]] = defaultdict(list)
    for each in objects:
        for key, value in each.items():
            by_key[key].append(value)
    fields = _field_names(by_key, len(objects))
    children: dict[str | Step, list[Any]] = defaultdict(list)
    for key, inner in by_key.items():
        children[key if key in fields else Step.ANY_KEY] += inner
    if items := [item for value in values if isinstance(value, list) for item in value[:_MOST_ITEMS]]:
        children[Step.ITEM] = items
    return children


def _field_names(by_key: Mapping[str, Sequence[Any]], objects: int) -> set[str]:
    """The other keys are data, as in a map from user to score: they look like ids, or hardly recur."""
    names = {
        k for k in by_key if _FIELD_NAME.fullmatch(k) and sum(map(str.isdigit, k)) <= _MOST_DIGITS and scrub(k) == k
    }
    rare = {key for key in names if len(by_key[key]) * 2 <= objects or objects == 1}
    is_uniform = len({type(value) for key in rare for value in by_key[key] if value is not None}) == 1
    are_lone = objects > 1 and sum(len(by_key[key]) == 1 for key in rare) > max(_FEW_KEYS, len(rare) / 2)
    is_map = (
        len(names) * 2 < len(by_key) or len(rare) > _MOST_KEYS or (is_uniform and (are_lone or len(rare) > _MANY_KEYS))
    )
    return names - rare if is_map else names


def _names_something_personal(value: object) -> bool:
    """As {"name": "password", "value": ...} does."""
    texts = (each for each in value.values() if isinstance(each, str)) if isinstance(value, dict) else ()
    return any(len(text) <= _LONGEST_CATEGORY and is_personal_key(text) for text in texts)


def _categories(key: str, leaves: Sequence[object]) -> tuple[str, ...]:
    texts = [leaf for leaf in leaves if isinstance(leaf, str)]
    distinct = sorted(set(texts))
    if len(distinct) > _MOST_CATEGORIES or len(distinct) >= len(texts) * 0.7:
        return ()
    is_plain = all(len(text) <= _LONGEST_CATEGORY and scrub(text) == text for text in distinct)
    return tuple(distinct) if is_plain and not why_personal(Column(key, key, "", "text"), distinct) else ()
