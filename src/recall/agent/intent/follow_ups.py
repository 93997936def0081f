"""How a message leans on those before it."""

import re

from recall.memory.reuse.tokens import Token, tokenize

_FOLLOW_UP = re.compile(
    r"^(?:and|but|only|just|now|also|instead|same|without|except|exclud(?:e|ing)|include"
    r"|(?:what|how) about|no,|i meant)(?!\w)"
    r"|^(?:in|for|from|since|by|per|sort by|order by|limit to)(?: [^\s,]+){1,4}$|^(?:the )?(?:top|first|last) \w+\W*$"
    # A pronoun later in a question usually points at a noun in that question.
    r"|^(?:\S+ ){0,3}(?:of|are|were|do|did|does|for|among|show|list|sort|group|split|break|compare) "
    r"(?:those|these|them|they|it|he|she|her|his|their)\b"
    r"|\b(?:the same|instead)\W*$|^(?:\S+ ){0,3}(?:break|split|show|sort|group|compare|is|was|did|does|about) that\b"
    r"|^\S+(?: \S+)? only\W*$|^(?:remove|drop|add|change|switch|leave out|filter)\b(?! (?:in|of)\b)"
    r"|^why\b(?: \S+){0,2}$",
    re.IGNORECASE,
)
_EXPLAIN = re.compile(
    r"(?:i (?:don't|do not) (?:understand|get it)\W*)?"
    r"(?:(?:please|can you|could you|now) )*(?:(?:explain|say|put|summari[sz]e|simplify|rephrase)(?: (?:that|this|it"
    r"|the (?:answer|results?|chart)))?(?: (?:to me|again|please|more simply|simply|like i'?m \w+"
    r"|in (?:simple|simpler|plain|plainer|other|layman'?s) \w+))*|what does (?:that|this|it) mean"
    r"|(?:in )?(?:simple|simpler|plain) (?:terms|words|english)|simpler|eli5)(?:,? please)?\W*",
    re.IGNORECASE,
)
_NARROWING_WORDS = re.compile(
    r"^(?:(?:and|but|only|just|now|what about|how about|same|show|i meant|no,|in|for|from|during|the|year) )+"
    r"|(?: (?:only|ones|instead|please))*\W*$",
    re.IGNORECASE,
)


def is_follow_up(message: str) -> bool:
    return _FOLLOW_UP.search(message) is not None


def asks_to_explain(message: str) -> bool:
    return _EXPLAIN.fullmatch(message) is not None


def narrowed_to(message: str) -> str:
    """What is left of "only 2025" or "what about Germany?" without its lead-in."""
    return _NARROWING_WORDS.sub("", message).strip()


def lone_period(text: str) -> Token | None:
    tokens = tokenize(text)
    return tokens[0] if len(tokens) == 1 and tokens[0].period else None


def standalone_question(earlier: str, message: str) -> str:
    """The follow-up in words that need no earlier question."""
    earlier = earlier.rstrip("?. ")
    if (period := lone_period(narrowed_to(message))) is None:
        return f"{earlier} ({message.rstrip('?. ')})"
    named = [token for token in tokenize(earlier) if token.period]
    if len(named) == 1:
        return earlier[: named[0].start] + period.text + earlier[named[0].end :]
    return f"{earlier} {'on' if period.period and period.period.unit == 'day' else 'in'} {period.text}"
