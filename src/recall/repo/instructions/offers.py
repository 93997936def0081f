"""The check that a rule plainly implies. It is only offered: nothing is enforced until someone confirms it."""

import re
from collections.abc import Callable, Iterator
from string import ascii_lowercase

from recall.core.checks import Check, Checks
from recall.memory.restatements import claim, plain_sentences
from recall.repo.code.packages import INSTALLING_PROGRAMS

_NAME = re.compile(r"`([^`]{1,100})`|(?<![\w'’])(@?[a-z][\w/-]*(?:\.[\w/-]+)*(?:\(\))?)(?![\w'’])")
_MODULE = re.compile(r"@?[a-z][\w-]*(?:[./][\w-]+)*")
_FILES = re.compile(r"[\w./*-]*(?:\*|/$|\.(?:lock|json|sum|ya?ml|toml)$)[\w./*-]*")


def offered_check(text: str, is_imported: Callable[[str], bool]) -> Checks | None:
    """`is_imported` tells whether the repository imports a module of that name."""
    checks = [check for sentence in plain_sentences(text) for check in _implied(sentence, is_imported)]
    return checks[0] if len(checks) == 1 else checks or None


def _implied(sentence: str, is_imported: Callable[[str], bool]) -> Iterator[Check]:
    names: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        """One word for each name, so that it can be told whether the sentence is for it or against it."""
        is_a_name = match[1] or match[2].endswith("()") or match[2] in INSTALLING_PROGRAMS or is_imported(match[2])
        if not is_a_name or len(names) == len(ascii_lowercase):
            return match[0]
        names[word := f"zq{ascii_lowercase[len(names)]}q"] = match[1] or match[2]
        return word

    marked = _NAME.sub(stand_in, sentence)
    said = [term for term in claim(marked) if term != "-use"]
    denied = [term[1:] for term in said if term.startswith("-")]
    favoured = [names[term] for term in said if term in names]
    # Only what is denied at once, as in "never edit X". In "never push without running X", X is wanted.
    named = [term for term in denied[:4] if term in names and (term in denied[:2] or _FILES.fullmatch(names[term]))]
    for term in named:
        # A further name in its clause is a condition or an exception, as in "never run X with Y".
        if not any(other in re.split(r";|\buse\b", marked.partition(term)[2])[0] for other in names):
            is_a_module = bool(favoured) or "import" in denied or is_imported(names[term])
            yield from filter(None, [_forbidding(names[term], is_a_module)] * (names[term] not in favoured))
    if not named and len(denied) == 1 and any(map(is_imported, favoured)):
        last = re.search(r"\b([a-z]+)\W*$", sentence)
        yield from [{"forbid_import": last[1]}] if last and claim(last[1]) == (denied[0],) else []


def _forbidding(name: str, is_a_module: bool) -> Check | None:
    program, *arguments = name.split() or [""]
    if program in INSTALLING_PROGRAMS or (arguments and re.fullmatch(r"[a-z][\w-]*(?: [\w=./:-]+)+", name)):
        return {"forbid_command": name}
    if _FILES.fullmatch(name):
        return {"forbid_edit": f"{name}**" if name.endswith("/") else name}
    if call := re.fullmatch(r"(\.?[\w.:!]+)\(.*\)", name):
        return {"forbid_pattern": r"\b" * name[0].isalpha() + re.escape(f"{call[1]}("), "in": "code"}
    return {"forbid_import": name} if _MODULE.fullmatch(name) and is_a_module else None
