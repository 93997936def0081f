"""Splits a request into its questions, and takes out of each the charts, diagrams and analyses that it asks for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from recall.core.requests import Analysis, ChartKind, DiagramKind, Part, Request
from recall.core.words import terms


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_DRAW = r"draw|plot|chart|graph|visuali[sz]e|map(?: out)?|sketch|render|make|create|generate|build|produce"
_SHOW = r"show|list|give|display|tell|find|identify|detect|flag|spot|check|analy[sz]e|summari[sz]e|compare|count"
_OPENING = rf"(?:{_DRAW}|{_SHOW}|what|what's|which|who|how (?:many|much)|are there)\b"
_BREAK = _pattern(
    rf"(?:[?;]|(?<=[a-z\d)]{{2}})\.|,(?= (?:and|then|also|{_DRAW}|{_SHOW})\b)|(?= (?:and|then) ))"
    rf" (?:(?:and|then|also|next|finally|please),? |\(?\d[.)] )*(?={_OPENING})"
)
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”)(?!\w)""")
_REFERS_BACK = _pattern(
    r"\b(?:it|its|they|them|their|those|these|that one|this one|he|she|his|her|the same|each one"
    r"|that \w+'s)\b|\beach\W*$"
)
# "Which student has most pets? Give the name" says what to show, and asks nothing new.
_DETAILS = _pattern(
    r"(?:list|give|show|display|tell|find)\b"
    r"(?:(?: me| us)?(?: also| both| all)? (?:the|each)\b(?!.* (?:by|per) )"
    r"|(?!.* (?:by|per|of|from|in) ).*\b(?:id|name)s?\b)"
)

_KIND = r"(?:horizontal |vertical |stacked |grouped )?(?:bar|column|line|area|pie|do(?:ugh)?nut|scatter)"
_KINDS: Mapping[str, ChartKind] = {"column": "bar", "area": "line", "donut": "pie", "doughnut": "pie"}
_CHART_WORD = r"(?:chart|graph|plot|visuali[sz]ation)s?"
_NAMED_CHART = rf"(?:{_KIND}(?:,? (?:and |or )?(?:an? )?{_KIND})*[ -]?{_CHART_WORD}|histograms?)"
_LEAD = r"(?:,? ?\b(?:as|in|on|with|using|into|via|and|plus) )?(?:both )?(?:\b(?:an?|the) )?"
_TRAIL = r"\b(?: (?:of|for|showing|comparing|that shows|to show)\b)?"
_CHART = _pattern(
    rf"{_LEAD}\b{_NAMED_CHART}{_TRAIL}|\bas an? {_KIND}\b(?=\W*$| instead)|(?<=\w) with an? {_CHART_WORD}(?=\W*$)"
    r"|(?:\b(?:as|in|on) |^|(?<=me )|(?<=draw )|(?<=make )|(?<=show )"
    rf"|(?<=create ))an? {_CHART_WORD}(?! of accounts){_TRAIL}"
)
_CHART_VERB = _pattern(
    r"^(?:(?:please|can you|could you|now) )*(?:plot(?! of\b)|(?:chart|graph)(?! of\b)|visuali[sz]e)\b"
)
_DIAGRAMS: Mapping[DiagramKind, re.Pattern[str]] = {
    "er": _pattern(
        r"\b(?:er|e-r|entity[ -]relationship|schema|database|relationships?) diagram\b|\berd\b"
        r"|\bdiagram of (?:the |my |our )?(?:schema|database|tables)\b"
        r"|^(?:draw|visuali[sz]e) (?:the )?(?:schema|database)\W*$"
    ),
    "flow": _pattern(rf"{_LEAD}\b(?:flow ?(?:chart|diagram)|(?:process|state) (?:flow|diagram|map)){_TRAIL}"),
    "tree": _pattern(rf"{_LEAD}\bdecision tree{_TRAIL}"),
}
_ANALYSES: Mapping[Analysis, re.Pattern[str]] = {
    "summary": _pattern(
        r"\banaly[sz](?:e|is of)\b|\bsummari[sz]e\b|\b(?:summary |descriptive )?stat(?:istic)?s (?:of|for|on)\b"
    ),
    "trend": _pattern(
        r"\btrend(?:s|ing)?\b|\b(?:month|year|week|quarter)[ -]o(?:ver|n)[ -](?:month|year|week|quarter)\b"
    ),
    "contributors": _pattern(
        r"\bcontribut(?:es?|ed|ing|ions?) (?:the )?(?:most )?to\b|\b(?:top|main|biggest) contributors\b"
    ),
    "outliers": _pattern(
        r"(?:\bare there )?(?:\b(?:any|the|for|and) )?\b(?:outliers?|anomal(?:ies|ous))\b(?: (?:in|of|among)\b)?"
        r"|\b(?:by|using|with) (?:the )?(?:iqr|interquartile range)(?: method| rule)?\b"
    ),
    "quality": _pattern(r"(?:\bthe )?\bdata quality(?: (?:issues|problems))?(?: (?:of|in|for)\b)?"),
}
# The words for a trend or a contribution also say which rows are wanted, so they stay in the question.
_TAKEN_OUT: tuple[Analysis, ...] = ("summary", "outliers", "quality")
_VERB = _pattern(
    rf"^(?:(?:please|can you|could you|now|and|also) )*(?:(?:{_DRAW}|find|identify|detect|flag|spot|check)\b(?: me)?)?"
)
_ASKS = _pattern(r"(?:show|list|give|display|tell|count|compare|what|which|who|how)\b")
_NOTHING_NEW = terms(
    "above again also answer data display instead now number one ones result row same turn value put too just only"
)


def read_request(text: str) -> Request:
    parts: list[Part] = []
    er_diagram = ""
    for clause in _clauses(text):
        if _DIAGRAMS["er"].search(clause):
            # "Revenue by month and the ER diagram" has no verb to split at.
            before, joined, er_diagram = clause.rpartition(" and ")
            if not joined or _DIAGRAMS["er"].search(before):
                er_diagram = clause
                continue
            clause = before
        part = _read_part(clause)
        is_dependent = _REFERS_BACK.search(part.question) or _DETAILS.match(part.question)
        if parts and (not part.question or (is_dependent and not (part.charts or part.diagrams or part.analyses))):
            parts[-1] = merged(
                [parts[-1], part], f"{parts[-1].question}, and {part.question}" if part.question else parts[-1].question
            )
        else:
            parts.append(part)
    is_plain = len(parts) == 1 and not (er_diagram or parts[0].charts or parts[0].diagrams or parts[0].analyses)
    return Request(text, (replace(parts[0], question=text),) if is_plain else tuple(parts), er_diagram)


def merged(parts: Sequence[Part], question: str) -> Part:
    return Part(
        question,
        tuple(kind for part in parts for kind in part.charts),
        tuple(dict.fromkeys(kind for part in parts for kind in part.diagrams)),
        tuple(dict.fromkeys(kind for part in parts for kind in part.analyses)),
    )


def _clauses(text: str) -> Iterator[str]:
    unquoted = _QUOTED.sub(lambda match: "x" * len(match[0]), text)
    start = 0
    for found in _BREAK.finditer(unquoted):
        # "The name and count of ..." and "find and list ..." are one clause.
        is_noun = re.match(
            r"(?:count|list|chart|graph|map|make|flag|plot|check)\b(?! (?:the|all|each|every|it|them|an?|me)\b)",
            text[found.end() :],
        )
        if not is_noun and len(text[start : found.start()].split()) > 1:
            yield text[start : found.start() + (found[0][0] == "?")]
            start = found.end()
    yield text[start:]


def _read_part(clause: str) -> Part:
    rest = clause
    diagrams = tuple(kind for kind in cast(tuple[DiagramKind, ...], ("flow", "tree")) if _DIAGRAMS[kind].search(rest))
    for kind in diagrams:
        rest = _DIAGRAMS[kind].sub(" ", rest)
    phrases = " ".join(match[0] for match in _CHART.finditer(rest)).lower()
    named = re.findall(r"\b(?:bar|column|line|area|pie|do(?:ugh)?nut|scatter|histogram)", phrases)
    charts = tuple(dict.fromkeys(_KINDS.get(name, cast(ChartKind, name)) for name in named))
    if not charts and not diagrams and (phrases or _CHART_VERB.match(rest)):
        charts = ("auto",)
    rest = _CHART.sub(" ", rest)
    analyses = tuple(kind for kind, pattern in _ANALYSES.items() if pattern.search(rest))
    for analysis in (kind for kind in analyses if kind in _TAKEN_OUT):
        rest = _ANALYSES[analysis].sub(" ", rest)
    if rest == clause and not charts:
        return Part(clause.strip(), analyses=analyses)
    rest = _VERB.sub("", " ".join(rest.split())).strip(" ,.:?")
    question = rest if _ASKS.match(rest) else f"Show {rest}"
    return Part(question if terms(rest) - _NOTHING_NEW else "", charts, diagrams, analyses)
