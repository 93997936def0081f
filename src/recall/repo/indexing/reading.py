"""Turns one of a repository's files into passages."""

import json
import re
import textwrap
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from recall.core.pii.text import MASK, scrub
from recall.core.repository import EvidenceKind, IndexedFile, Passage
from recall.importers.documents import paragraphs
from recall.repo.code.imports import find_imports
from recall.repo.code.languages import language_of
from recall.repo.code.outline import outline
from recall.repo.instructions.rules import RULE_FILE

_LONGEST_PASSAGE = 1200
_KINDS: Mapping[EvidenceKind, str] = {
    "instructions": rf"{RULE_FILE}|contributing\.md",
    "decision record": r"(?:adrs?|decisions?|decision-records|rfcs?)/.+\.(?:md|rst|txt|adoc)|adr-?\d[^/]*\.md",
    "manifest": r"pyproject\.toml|setup\.cfg|pipfile|requirements[^/]*\.(?:txt|in)|(?:package|composer)\.json"
    r"|cargo\.toml|go\.mod|gemfile|pom\.xml|build\.gradle(?:\.kts)?|[^/]+\.csproj",
    "document": r"[^/]+\.(?:mdx?|markdown|rst|adoc)|readme(?:\.txt)?|docs?/.+\.txt",
}
_KIND_PATTERNS = {kind: re.compile(f"(?:^|/)(?:{pattern})$", re.IGNORECASE) for kind, pattern in _KINDS.items()}
_GENERATED = re.compile(r"[.-]min\.js$|_pb2\.py$|\.pb\.go$")
_ITEM = re.compile(r"^(?=[ \t]{0,3}(?:[-*+]|\d+[.)])\s|\|)", re.MULTILINE)
# What stands before a secret, which is kept; then the secret.
_SECRET = re.compile(
    r"""((?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|[_-]key|(?:api|access|private|secret) ?key)"""
    r"""["'`*]{0,2}[ \t]{0,20}(?:[:=|]|\bis(?= ["'`]))[ \t"'`*]{0,20}|\b(?:Bearer|Basic) (?=[\w+/=.-]{16})"""
    r"""|://[^\s:/@]{0,100}:(?=[^\s@/]{1,200}@)|(?:-u|--user) [^\s:]{1,60}:|--(?:password|token) """
    r"""|/(?:services|webhooks)/(?=[A-Z\d]{6}))"""
    r"""[^\s"'`@]{4,}""",
    re.IGNORECASE,
)
_MANIFEST_KEYS = re.compile(
    r"name|description|scripts|engines|requires-python|packagemanager|.*(?:dependenc|require).*"
)


def kind_of(path: str) -> EvidenceKind | None:
    """None for a file that is not read."""
    kind = next((kind for kind, pattern in _KIND_PATTERNS.items() if pattern.search(path)), None)
    is_code = language_of(path) not in ("", "yaml") and not _GENERATED.search(path)
    return kind or ("code" if is_code else None)


def read_file(path: str, kind: EvidenceKind, text: str, digest: str, purged: Callable[[str], str]) -> IndexedFile:
    if kind == "code":
        language = language_of(path)
        imports = find_imports(text, language)
        summary, symbols = outline(text, language)
        packages = dict.fromkeys(i.module.partition(".")[0] if language == "python" else i.module for i in imports)
        parts = [summary, _listed("Imports", [name for name in packages if name]), _listed("Defines", symbols)]
        described = without_secrets(" ".join(filter(None, parts)))[:_LONGEST_PASSAGE] or f"A {language} file."
        return IndexedFile(path, digest, (Passage(kind, path, 1, "", described),), tuple(imports))
    if kind == "manifest":
        described = without_secrets(_manifest(path, text))[:_LONGEST_PASSAGE]
        return IndexedFile(path, digest, (Passage(kind, path, 1, "", described),))
    passages = (replace(passage, text=purged(passage.text)) for passage in _prose(path, kind, text))
    return IndexedFile(path, digest, tuple(passage for passage in passages if passage.text))


def without_secrets(text: str) -> str:
    return _SECRET.sub(rf"\1{MASK}", scrub(text))


def _listed(verb: str, names: list[str]) -> str:
    return f"{verb} {', '.join(names)}." if names else ""


def _prose(path: str, kind: EvidenceKind, text: str) -> Iterator[Passage]:
    """Each list item is a passage of its own, since in an instructions file each is a rule."""
    for paragraph in paragraphs(text):
        line, heading = paragraph.line, without_secrets(paragraph.heading)[:200]
        for item in [paragraph.text] if paragraph.text.startswith(("```", "~~~")) else _ITEM.split(paragraph.text):
            for piece in textwrap.wrap(without_secrets(item), _LONGEST_PASSAGE, replace_whitespace=False):
                yield Passage(kind, path, line, heading, piece)
            line += item.count("\n")


def _manifest(path: str, text: str) -> str:
    with suppress(ValueError, RecursionError):
        if path.endswith((".toml", ".json")):
            return "; ".join(_manifest_entries(json.loads(text) if path.endswith(".json") else tomllib.loads(text)))
    return " ".join(re.sub(r"(?m)^\s*#.*|<[^<>]*>", " ", text).split())


def _manifest_entries(table: Any) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if _MANIFEST_KEYS.fullmatch(key.lower()):
            yield f"{key}: " + re.sub(r"""[\[\]{}"']""", "", str(value))
        elif key in ("project", "package", "workspace", "tool", "poetry"):
            yield from _manifest_entries(value)
