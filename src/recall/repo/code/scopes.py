"""Which files a note's scope covers."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile

from recall.core.words import word_set
from recall.repo.code.languages import LANGUAGES, language_of

_EVERYWHERE = word_set("* ** **/* . / all global project repo repository")


def covers(scope: str | None, path: str) -> bool:
    """A scope is a pattern as in .gitignore (several may be joined by commas), a folder's name or a language."""
    if scope is None or scope.lower() in _EVERYWHERE:
        return True
    if scope.lower() in LANGUAGES and language_of(path) == scope.lower():
        return True
    included, *excluded = re.split(r"(?:^|,) *!", scope)
    is_in = [any(_covers(pattern, path) for pattern in _patterns(each)) for each in (included or "**", *excluded)]
    return is_in[0] and not any(is_in[1:])


def is_label(scope: str | None) -> bool:
    """Whether it may be a word such as `backend` or `env:prod`, so that only a reader can tell where it holds."""
    return scope is not None and not re.search(r"[/*?.]", scope) and scope.lower() not in LANGUAGES


def narrowness(scope: str | None) -> tuple[int, int]:
    """Greater for a scope that covers less: how many names it spells out, then how many characters."""
    if scope is None or scope.lower() in _EVERYWHERE:
        return 0, 0
    return sum("*" not in part for part in scope.strip("/").split("/")), len(scope.replace("*", ""))


def fixed_folders(scope: str) -> list[str]:
    """For each of its patterns, the path that it spells out before any wildcard. Empty where it may match anywhere."""
    included = _patterns(re.split(r"(?:^|,) *!", scope)[0] or "**")
    return ["/".join(takewhile(lambda part: not re.search(r"[*?\[]", part), parts)) for parts in included]


@lru_cache(maxsize=1024)
def _patterns(scope: str) -> list[list[str]]:
    """Each pattern as its parts, with a {a,b} choice spelled out."""
    choice = re.search(r"\{([^{}]*)\}", scope)
    if choice and scope.count("{") <= 3:
        spelled = (scope[: choice.start()] + option + scope[choice.end() :] for option in choice[1].split(","))
        return [pattern for each in spelled for pattern in _patterns(each)]
    patterns = (pattern.strip().replace("\\", "/").removeprefix("./").rstrip("/") for pattern in scope.split(","))
    return [pattern.lstrip("/").split("/") if "/" in pattern else ["**", pattern] for pattern in patterns if pattern]


def _covers(pattern: list[str], path: str) -> bool:
    names = path.split("/")
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1)) if reached else reached
        else:
            # A folder such as app/[id] is named as it is.
            reached = {i + 1 for i in reached if i < len(names) and (names[i] == part or fnmatchcase(names[i], part))}
    return bool(reached)
