"""Splits SQL exactly as the engine will.

sqlglot's tokenizer serves many dialects and is lenient. Wherever it and the engine could disagree about where a
string or a comment ends, code could hide from the guard, so the guard takes those boundaries from here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from recall.core.dialect import Dialect
from recall.core.errors import RecallError


@dataclass(frozen=True)
class Lexeme:
    kind: str
    """word, quoted, string, number or symbol."""
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def keyword(self) -> str:
        """An unquoted word in lower case, or a symbol."""
        return self.text.lower() if self.kind in ("word", "symbol") else ""

    @property
    def name(self) -> str:
        """The text without its quotes."""
        if self.kind not in ("quoted", "string"):
            return self.text
        return self.text[1:-1].replace(self.text[-1] * 2, self.text[-1])


def refusal(reason: str, hint: str = "Send one SELECT statement that reads your tables.") -> RecallError:
    return RecallError("refused", f"The query was refused: {reason}.", hint)


def scan(sql: str, dialect: Dialect) -> Iterator[Lexeme]:
    """Yield everything but spaces and comments. Raises `refused` at text that has no clear reading."""
    position = 0
    while position < len(sql):
        match = dialect.lexemes.match(sql, position)
        if match is None:
            excerpt = sql[position : position + 20]
            problem = "a quote is never closed" if excerpt[0] in "'\"" else f"it has an unexpected {excerpt[0]!r}"
            raise refusal(f"{problem}, at {excerpt!r}", "Check the quotes, and write values in place of parameters.")
        if match.lastgroup == "unicode":
            raise refusal('it spells a name with U&"..." escapes', "Write the name's characters themselves.")
        if match.lastgroup == "executable":
            raise refusal("it has a comment that the server would run, or take as a hint", "Take the comment out.")
        if match.lastgroup not in ("space", "comment"):
            yield Lexeme(str(match.lastgroup), match[0], position)
        position = _comment_end(sql, match.end(), dialect) if match.lastgroup == "comment" else match.end()


def _comment_end(sql: str, position: int, dialect: Dialect) -> int:
    depth = 1
    for edge in re.compile(r"/\*|\*/" if dialect.nests_comments else r"\*/").finditer(sql, position):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    raise refusal("a comment is never closed", "End the comment with */.")
