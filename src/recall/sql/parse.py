"""Reads one statement into a tree whose positions point into the text that will run."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import TypeVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from recall.core.dialect import Dialect
from recall.sql.lexer import Lexeme, refusal, scan
from recall.sql.pivots import as_selects

Node = TypeVar("Node", bound=exp.Expr)
MAX_SQL_LENGTH = 100_000
MAX_NESTING = 30

_QUERY_OPENINGS = ("select", "with", "values", "table", "from", "(")
_UNSENDABLE = re.compile("[\x00\ud800-\udfff]")

# sqlglot logs the text of what it cannot parse, which may hold personal data.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())
logging.getLogger("sqlglot").propagate = False


@dataclass(frozen=True)
class Statement:
    text: str
    """The SQL with comments and semicolons blanked, so that positions are those of the original."""
    lexemes: tuple[Lexeme, ...]
    tree: exp.Expr
    """Shared through a cache: copy it before changing it."""
    dialect: Dialect

    @cached_property
    def nodes(self) -> tuple[exp.Expr, ...]:
        """The guard and the lints look through the tree some twenty times, and walking it is the slow part."""
        return tuple(self.tree.walk())

    def find_all(self, *kinds: type[Node]) -> list[Node]:
        return [node for node in self.nodes if isinstance(node, kinds)]


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    text: str


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Edit the text in place of regenerating it, because regenerated SQL does not always mean the same."""
    for edit in sorted(set(edits), reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


@lru_cache(maxsize=256)
def parse(sql: str, dialect: Dialect) -> Statement:
    """Raises `refused` unless the text is exactly one query that can be read in full."""
    if len(sql) > MAX_SQL_LENGTH:
        raise refusal(f"it is longer than {MAX_SQL_LENGTH:,} characters", "Shorten it, or put part of it in a view.")
    if _UNSENDABLE.search(sql):
        raise refusal("it holds a NUL or a broken character", "Save the query as UTF-8 text.")
    lexemes = list(scan(sql.replace("\ufeff", " ", sql.startswith("\ufeff")), dialect))
    while lexemes and lexemes[-1].text == ";":
        lexemes.pop()
    _check_outline(lexemes, dialect)
    _check_keywords(lexemes, dialect)
    text = " " * lexemes[0].start + lexemes[0].text
    text += "".join(_blank(sql[left.end : right.start]) + right.text for left, right in pairwise(lexemes))
    return Statement(text, tuple(lexemes), _read_tree(text, lexemes, dialect), dialect)


def _blank(gap: str) -> str:
    return gap if gap == " " else re.sub(r"[^\n]", " ", gap)


def _check_outline(lexemes: Sequence[Lexeme], dialect: Dialect) -> None:
    if not lexemes:
        raise refusal("it is empty")
    if any(lexeme.text == ";" for lexeme in lexemes):
        raise refusal("it holds more than one statement")
    if lexemes[0].keyword not in _QUERY_OPENINGS + ("pivot", "unpivot") * dialect.has_pivot_statement:
        raise refusal(f"only SELECT can run, and it starts with {lexemes[0].text[:30]}")
    if max(accumulate((lexeme.text in ("(", "[")) - (lexeme.text in (")", "]")) for lexeme in lexemes)) > MAX_NESTING:
        raise refusal(f"it nests more than {MAX_NESTING} brackets deep", "Flatten it with WITH clauses.")
    # PostgreSQL joins these into one string, and reads the second with the first's escapes.
    if any(left.kind == right.kind == "string" and left.text[0] in "eE" for left, right in pairwise(lexemes)):
        raise refusal("an escape string is continued by another", "Join the strings with ||.")


def _check_keywords(lexemes: Sequence[Lexeme], dialect: Dialect) -> None:
    said = " ".join(lexeme.keyword or "?" for lexeme in lexemes)
    if found := re.search(rf"(?<!\S)(?<!\. )(?:{dialect.forbidden_clauses})(?!\S)", said):
        raise refusal(f"{found[0].strip('( ').upper()} does more than read tables")


def _read_tree(text: str, lexemes: Sequence[Lexeme], dialect: Dialect) -> exp.Expr:
    reader = sqlglot.Dialect.get_or_raise(dialect.name)
    try:
        tokens = reader.tokenize(text)
        token_ends = {token.end + 1 for token in tokens}
        texts = (lexeme for lexeme in lexemes if lexeme.kind in ("string", "quoted"))
        if any(token.comments for token in tokens) or not all(text.end in token_ends for text in texts):
            raise refusal("its quoting can be read in two ways", "Use plain 'strings' and \"names\".")
        (tree,) = reader.parser().parse(list(as_selects(tokens)) if dialect.has_pivot_statement else tokens, text)
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise refusal("it is nested too deeply to check", "Flatten it with WITH clauses.") from None
        where = error.errors[0] if error.errors else {}
        near = f" near {where['highlight']!r} (line {where['line']})" if where.get("highlight") else ""
        hint = "Check the syntax there, or write it more simply."
        if name := re.search(r"(?i)\b(?:from|join) (\d+_\w+)", text):
            hint = f"A name that begins with a digit needs quotes: {dialect.quote_name(name[1])}."
        raise refusal(f"it could not be read as SQL{near}", hint) from None
    except (SqlglotError, ValueError, IndexError, AttributeError, TypeError, KeyError):
        # sqlglot's function builders fail in many ways on odd arguments.
        raise refusal("it could not be read as SQL", "Check the syntax, or write it more simply.") from None
    if not isinstance(tree, exp.Query | exp.Values):
        raise refusal("only SELECT can run")
    if reader.parser_class.SUPPORTS_IMPLICIT_UNNEST:
        _check_unnests(tree, lexemes)
    return tree


def _check_unnests(tree: exp.Expr, lexemes: Sequence[Lexeme]) -> None:
    """sqlglot takes `FROM t AS a, a.b` for a's array, where the engine may read the table b of a dataset a."""
    triples = zip(lexemes, lexemes[1:], lexemes[2:], strict=False)
    arguments = {first.start for word, bracket, first in triples if (word.keyword, bracket.text) == ("unnest", "(")}
    for path in (each for unnest in tree.find_all(exp.Unnest) for each in unnest.expressions):
        names = [name.meta.get("start") for name in path.find_all(exp.Identifier)]
        if isinstance(path, exp.Column | exp.Dot) and not path.find(exp.Func, exp.Paren) and not arguments & set(names):
            raise refusal(f"{path.sql()} may be an array or a table", f"For an array, write UNNEST({path.sql()}).")
