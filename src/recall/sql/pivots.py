"""Lets sqlglot read DuckDB's PIVOT and UNPIVOT statements in full, with their ORDER BY and LIMIT."""

from collections.abc import Iterator, Sequence

from sqlglot.tokenizer_core import Token, TokenType

_OPENING = ((TokenType.SELECT, "SELECT"), (TokenType.STAR, "*"), (TokenType.FROM, "FROM"), (TokenType.L_PAREN, "("))
_ENDS = (TokenType.ORDER_BY, TokenType.LIMIT, TokenType.OFFSET, TokenType.R_PAREN)


def as_selects(tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens of `SELECT * FROM (PIVOT ...) ORDER BY ...`. The text is untouched, so all positions still hold."""
    # For each open bracket: whether a statement may still start in it, or a pivot has.
    states = ["start"]
    for token in tokens:
        kind = token.token_type
        if states[-1] == "pivot" and kind in _ENDS:
            states[-1] = "other"
            yield Token(TokenType.R_PAREN, ")")
        elif states[-1] in ("start", "with") and kind in (TokenType.PIVOT, TokenType.UNPIVOT):
            states[-1] = "pivot"
            yield from (Token(*each) for each in _OPENING)
        elif states[-1] == "start" or (states[-1] == "with" and kind in (TokenType.SELECT, TokenType.FROM)):
            states[-1] = "with" if kind is TokenType.WITH else "other"
        if kind is TokenType.L_PAREN:
            states.append("start")
        elif kind is TokenType.R_PAREN and len(states) > 1:
            states.pop()
        yield token
    if states[-1] == "pivot":
        yield Token(TokenType.R_PAREN, ")")
