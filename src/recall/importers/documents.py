"""Markdown, cut at its headings into passages short enough for a prompt."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from recall.core.notes import Note, topic_key

_PASSAGE_CHARACTERS = 1200
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_FENCE = re.compile(r"\s*(```|~~~)")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*\n", re.DOTALL)


@dataclass(frozen=True)
class Paragraph:
    line: int
    heading: str
    text: str


def read_document(path: Path, text: str) -> Iterator[tuple[int, Note]]:
    # Two folders under docs/ may each hold a README.
    name = "/".join([*takewhile(lambda part: part.lower() != "docs", reversed(path.with_suffix("").parts))][::-1])
    seen: Counter[str] = Counter()
    for passage in _passages(paragraphs(text)):
        topic = " / ".join(filter(None, [name or path.stem, passage.heading]))
        seen[topic_key(topic)] += 1
        if (number := seen[topic_key(topic)]) > 1:
            topic += f" (part {number})"
        yield passage.line, Note(kind="document", topic=topic, text=passage.text, authority="curated")


def paragraphs(text: str) -> Iterator[Paragraph]:
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    heading, in_code = "", False
    lines: list[str] = []
    for number, line in enumerate([*text.split("\n"), None], 1):
        in_code ^= bool(line and _FENCE.match(line))
        title = _HEADING.match(line) if line and not in_code else None
        if line is not None and not title and (in_code or line.strip()):
            lines.append(line.rstrip())
            continue
        if lines:
            yield Paragraph(number - len(lines), heading, "\n".join(lines))
        heading, lines = title[1].strip(" #") if title else heading, []


def _passages(found: Iterator[Paragraph]) -> list[Paragraph]:
    passages: list[Paragraph] = []
    for paragraph in found:
        for piece in textwrap.wrap(paragraph.text, _PASSAGE_CHARACTERS, replace_whitespace=False):
            last = passages[-1] if passages else None
            if last and last.heading == paragraph.heading and len(last.text) + len(piece) < _PASSAGE_CHARACTERS:
                passages[-1] = Paragraph(last.line, last.heading, f"{last.text}\n\n{piece}")
            else:
                passages.append(Paragraph(paragraph.line, paragraph.heading, piece))
    return passages
