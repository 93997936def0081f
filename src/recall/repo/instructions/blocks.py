"""Cuts an instruction file into its list items, paragraphs and table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_TAG_LINE = re.compile(r"(?m)^[ \t]*</?[\w-]+(?: [^<>\n]*)?>[ \t]*$")
_TYPED_BULLET = re.compile(r"(?m)^([ \t]*)[•▪◦‣–][ \t\u00a0]+")
_SHORT_FENCE = 10


@dataclass(frozen=True)
class Block:
    line: int
    last_line: int
    shape: Literal["item", "paragraph", "row"]
    text: str
    heading: str
    lead: str
    """The line that introduces its list, which may turn its meaning round, as "Never:" does."""
    group: int
    """Equal for the items of one list."""
    opens: Literal["", "list", "code"] = ""


def read_blocks(text: str) -> list[Block]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    for skipped in (FRONT_MATTER, _COMMENT, _TAG_LINE):
        text = skipped.sub(lambda match: "\n" * match[0].count("\n"), text)
    # Rule files often indent plain text, and put it between tags.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "inline"])
    return list(_blocks(SyntaxTreeNode(parser.parse(_TYPED_BULLET.sub(r"\1- ", text))).children, "", "", None))


def _blocks(nodes: Sequence["SyntaxTreeNode"], heading: str, lead: str, group: int | None) -> Iterator[Block]:
    """`group` is set inside a list."""
    intro = ""
    for node, after in zip(nodes, [*nodes[1:], None], strict=False):
        start = node.map[0] if node.map else 0
        if node.type == "heading":
            heading, intro = _text(node), ""
        elif node.type == "paragraph":
            found = list(_paragraph(node, after, heading, lead, group))
            is_intro = bool(found) and (
                found[-1].text.rstrip("*_").endswith((":", "\uff1a")) or _is_title(found[-1].text)
            )
            intro = found[-1].text if is_intro else ""
            yield from found
        elif node.type.endswith("_list"):
            for item in node.children:
                yield from _blocks(item.children, heading, intro or lead, start)
        elif node.type == "table":
            titles, *rows = (row for part in node.children for row in part.children)
            for row in rows:
                cells = zip(map(_text, titles.children), map(_text, row.children), strict=False)
                line = row.map[0] + 1 if row.map else start
                said = "; ".join(f"{title}: {cell}".removeprefix(": ") for title, cell in cells if cell)
                yield Block(line, line, "row", said, heading, intro, start)
        elif node.type == "blockquote":
            yield from _blocks(node.children, heading, lead, group)


def _paragraph(
    node: "SyntaxTreeNode", after: "SyntaxTreeNode | None", heading: str, lead: str, group: int | None
) -> Iterator[Block]:
    start, lines = node.map[0] + 1 if node.map else 1, node.children[0].content.split("\n")
    # Outside a list, many files give each rule a line and no bullet.
    breaks = [n for n in range(1, len(lines)) if group is None and _starts_anew(lines[n - 1], lines[n], lines)]
    for first, end in zip([0, *breaks], [*breaks, len(lines)], strict=True):
        text = " ".join(" ".join(lines[first:end]).split())
        shape: Literal["item", "paragraph"] = "paragraph" if group is None else "item"
        block = Block(start + first, start + end - 1, shape, text, heading, lead, start if group is None else group)
        yield _with_what_follows(block, after) if after and end == len(lines) else block


def _starts_anew(before: str, line: str, lines: Sequence[str]) -> bool:
    is_one_a_line = not any(each.lstrip()[:1].islower() for each in lines)
    return is_one_a_line and (before.rstrip("*_ ").endswith(tuple(".!?:。")) or line.lstrip("* ")[:1].isupper())


def _with_what_follows(block: Block, after: "SyntaxTreeNode") -> Block:
    if after.type != "fence":
        return replace(block, opens="list") if after.type.endswith(("_list", "table")) else block
    code = after.content.strip().split("\n")
    if len(code) > _SHORT_FENCE or not block.text.endswith(":") or not after.map:
        return replace(block, opens="code")
    quoted = ", ".join(f"`{line.strip()}`" for line in code if line.strip())
    return replace(block, text=f"{block.text} {quoted}", last_line=after.map[1], opens="code")


def _is_title(text: str) -> bool:
    return re.fullmatch(r"\*\*[^*]+\*\*", text) is not None


def _text(node: "SyntaxTreeNode") -> str:
    return " ".join(node.children[0].content.split()) if node.children else ""
