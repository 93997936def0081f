"""A query that ends on too many closing brackets, or too few."""

import re

from sqlglot import TokenType, tokenize
from sqlglot.errors import TokenError


def balanced(sql: str, dialect: str) -> str:
    """Only its end is changed: anywhere else, there is no telling which bracket was meant."""
    try:
        kinds = [token.token_type for token in tokenize(sql, dialect)]
    except TokenError:
        return sql
    unclosed = kinds.count(TokenType.L_PAREN) - kinds.count(TokenType.R_PAREN)
    if not unclosed or kinds[-1] != TokenType.R_PAREN:
        return sql
    return sql + ")" * unclosed if unclosed > 0 else re.sub(rf"(?:\)\s*){{{-unclosed}}}\Z", "", sql)
