"""Which of a file's blocks are rules, and where they hold."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from recall.core.notes import Note, topic_key
from recall.core.words import clipped, terms
from recall.repo.classifiers import log_odds, text_features
from recall.repo.instructions.blocks import FRONT_MATTER, Block, read_blocks

RULE_FILE = (
    r"(?:agents?(?:\.override)?|claude(?:\.local)?|gemini|copilot-instructions|conventions)\.md"
    r"|\.(?:cursor|windsurf|cline|goose)(?:rules|hints)|\.(?:cursor|claude|windsurf|roo)/rules/.+\.mdc?"
    r"|\.clinerules/.+\.md|\.junie/guidelines\.md|[^/]+\.instructions\.md"
)
_RULE_FILE = re.compile(f"(?:^|/)(?:{RULE_FILE})$", re.IGNORECASE)
# Cursor's front matter is seldom valid YAML, since `globs: *.ts` is not.
_GLOBS = re.compile(r"(?m)^(?:globs|applyTo|paths):(.*(?:\n[ \t]*- .*)*)")
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^\s,"'])+""")
_LONGEST_LABEL = 80
# A list is mostly all rules or all descriptions, so an item's neighbours count too.
_NEIGHBOURS_WEIGHT = 0.5


@dataclass(frozen=True)
class Rule:
    file: str
    block: Block
    scope: str | None

    @property
    def text(self) -> str:
        return self.block.text

    @property
    def label(self) -> str:
        """Its heading and the line that introduces it, without which its words may mislead."""
        parts = (re.sub(r"[*`#]", "", part).strip(" :\uff1a") for part in (self.block.heading, self.block.lead))
        label = " / ".join(clipped(part, _LONGEST_LABEL) for part in parts if topic_key(part))
        return label or self.file.rpartition("/")[2][:_LONGEST_LABEL]


def identity(rule: Rule | Note) -> tuple[str, str | None]:
    """Equal for a rule and the note that says it."""
    return topic_key(rule.text), rule.scope


def is_rule_file(path: str) -> bool:
    return _RULE_FILE.search(path) is not None


def read_rules(path: str, text: str) -> list[Rule]:
    blocks, scope = read_blocks(text), scope_of(path, text)
    return [Rule(path, block, scope) for block, odds in zip(blocks, _odds(blocks), strict=True) if odds > 0]


def scope_of(path: str, text: str) -> str | None:
    """The folder that holds the file, or its tool's own folder, narrowed by the globs in its front matter."""
    folder = re.sub(r"(?:^|(?<=/))\.[^./].*|[^/]*$", "", path, count=1)
    front = (match[1] or "") if (match := FRONT_MATTER.match(text)) else ""
    listed = _GLOBS.search(front) if not re.search(r"(?m)^alwaysApply: *true", front) else None
    globs = [glob for glob in _GLOB.findall(listed[1].strip().strip("[]")) if glob != "-"] if listed else []
    if not globs or {"*", "**", "**/*"}.intersection(globs):
        return f"{folder}**" if folder else None
    return ", ".join(f"{folder}{'**/' * bool(folder and '/' not in glob)}{glob}" for glob in globs)


def block_features(block: Block) -> Iterator[str]:
    title = re.match(r"\*\*([^*]{1,40}?)(?::\*\*|\*\* ?[:–—-])", block.text)
    yield from text_features(block.text[title.end() :] if title else block.text)
    yield from (f"shape {block.shape}", f"opens a {block.opens}", f"titled {bool(title)}")
    yield from (f"title {term}" for term in terms(title[1] if title else ""))
    yield from (f"under {term}" for term in terms(f"{block.heading} {block.lead}"))


def _odds(blocks: Sequence[Block]) -> Iterator[float]:
    own = [log_odds("rules", block_features(block)) for block in blocks]
    groups: dict[int, list[float]] = defaultdict(list)
    for block, odds in zip(blocks, own, strict=True):
        groups[block.group].append(odds)
    means = {group: fmean(each) for group, each in groups.items()}
    for block, odds in zip(blocks, own, strict=True):
        is_empty = not re.search(r"[^\W\d_]", block.text) or block.text.startswith("@")
        only_introduces = block.opens == "list" and block.text.rstrip("*_").endswith(":") and ". " not in block.text
        neighbours = means[block.group] * _NEIGHBOURS_WEIGHT if block.shape != "paragraph" else 0
        yield float("-inf") if is_empty or only_introduces else odds + neighbours
