"""Splits a request into its questions, and takes out of each the charts, diagrams and analyses that it asks for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import cast

from recall.core.parts import Analysis, DiagramKind, Part, charts_named, merged
from recall.core.words import STOP_WORDS, terms, words


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_DRAW = r"draw|plot|chart|graph|visuali[sz]e|map(?: out)?|sketch|render|make|create|generate|build|produce"
_SHOW = r"show|list|give|display|tell|find|identify|detect|flag|spot|check|analy[sz]e|summari[sz]e|compare|count"
_OPENING = rf"(?:{_DRAW}|{_SHOW}|what|what's|which|who|how (?:many|much)|are there)\b"
_BREAK = _pattern(
    rf"(?:[?;]|(?<=[a-z\d)]{{2}})\.|,(?= (?:and|then|also|{_DRAW}|{_SHOW})\b)|(?= (?:and|then) ))"
    rf" (?:(?:and|then|also|next|finally|please),? |\(?\d[.)] )*(?={_OPENING})"
)
_NOUN = re.compile(r"(?:count|list|chart|graph|map|make|flag|plot|check)\b(?! (?:the|all|each|every|it|them|an?|me)\b)")
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”)(?!\w)""")
_REFERS_BACK = _pattern(
    r"\b(?:it|its|they|them|their|those|these|that one|this one|he|she|his|her|the same|each one"
    r"|that \w+'s|(?:of|in|for|by|from) that \w+)\b|\beach\W*$|^how many (?:are|were|do|does|did|have|has|had)\b"
)
# "Which student has most pets? Give the name" says what to show, and asks nothing new.
_DETAILS = _pattern(
    r"(?:list|give|show|display|tell|find)\b"
    r"(?:(?: me| us)?(?: also| all)? (?:the|each|both)\b(?!.* (?:by|per) )"
    r"|(?!.* (?:by|per|of|from|in) ).*\b(?:id|name)s?\b)"
)

_KIND = r"(?:horizontal |vertical |stacked |grouped )?(?:bar|column|line|area|pie|do(?:ugh)?nut|scatter|box|waterfall)"
_CHART_WORD = r"(?:chart|graph|plot|visuali[sz]ation)s?"
_OWN_NAMES = r"histograms?|heat ?maps?|(?:stacked|grouped) bars|(?:single )?big number"
_NAMED_CHART = rf"(?:{_KIND}(?:,? (?:and |or )?(?:an? )?{_KIND})*[ -]?{_CHART_WORD}|{_OWN_NAMES})"
_LEAD = r"(?:,? ?\b(?:as|in|on|with|using|into|via|and|plus) )?(?:both )?(?:\b(?:an?|the) )?"
_TRAIL = r"\b(?: (?:of|for|showing|comparing|that shows|to show)\b)?"
_CHART = _pattern(
    rf"\ban? (?:pie|scatter) of\b(?= \w)|, (?:an? )?{_CHART_WORD}(?: please)?\W*$|"
    rf"{_LEAD}\b{_NAMED_CHART}{_TRAIL}|\bas an? {_KIND}\b(?=\W*$| instead)|(?<=\w) with an? {_CHART_WORD}(?=\W*$)"
    r"|(?:\b(?:as|in|on) |^|(?<=me )|(?<=draw )|(?<=make )|(?<=show )"
    rf"|(?<=create ))an? {_CHART_WORD}(?! of accounts){_TRAIL}"
)
_UNKNOWN_CHART = _pattern(
    rf"{_LEAD}\b(tree ?map|(?:bubble|funnel|gantt|radar|sankey|violin) (?:chart|plot|diagram)){_TRAIL}"
)
_UNWANTED = _pattern(
    rf",? (?:but |and )?(?:don't|do not|no|without|not as)(?: (?:{_DRAW}|show|me|need|want|an?|any|the|{_KIND}))*"
    r" (?:chart|graph|plot)s?\b"
)
_PICTURE = r"(?:chart|graph|plot|diagram|histogram|heat ?map|erd)\b"
# "... as a line chart and orders by status as a pie chart" has no verb to split at.
_NEXT_PICTURE = _pattern(
    rf"(?:(?<=chart)|(?<=graph)|(?<=plot)|(?<=gram)|(?<=heatmap)),? and (?=.*{_PICTURE})"
    rf"|,? and (?=an? {_NAMED_CHART} of|(?:the|an) (?:er|schema) diagram)"
)
_SETS_THE_SCENE = _pattern(
    r"(?:for|in|among|during|since|i|i'm|we|looking|only|considering|given|from|with)\b[^?]*[,.] "
)
_CHART_VERB = _pattern(
    r"^(?:(?:please|can you|could you|now) )*(?:draw|plot(?! of\b)|(?:chart|graph)(?! of\b)|visuali[sz]e)\b"
)
_DIAGRAMS: Mapping[DiagramKind, re.Pattern[str]] = {
    "er": _pattern(
        r"\b(?:er|e-r|entity[ -]relationship|schema|database|relationships?) diagram\b|\berd\b"
        r"|^(?:draw|show(?: me)?) how (?:the |my |our )?tables (?:are )?(?:relate|connect|link)\w*"
        r"|\bdiagram of (?:the |my |our )?(?:schema|database|tables)\b"
        r"|^(?:draw|visuali[sz]e) (?:the )?(?:schema|database)\W*$"
    ),
    "flow": _pattern(
        rf"{_LEAD}\b(?:flow ?(?:chart|diagram)|(?:process|state) (?:flow|diagram|map)"
        rf"|diagram(?= of how .* (?:move|flow|go|progress))){_TRAIL}"
    ),
    "tree": _pattern(rf"{_LEAD}\bdecision tree{_TRAIL}"),
}
_ANALYSES: Mapping[Analysis, re.Pattern[str]] = {
    "summary": _pattern(
        r"\banaly[sz](?:e|is of)\b|\bsummari[sz]e\b|\b(?:summary |descriptive )?stat(?:istic)?s (?:of|for|on)\b"
    ),
    "trend": _pattern(
        r"\btrend(?:s|ing(?=\W*$| (?:up|down|over|in|since)))?\b"
        r"|\b(?:month|year|week|quarter)[ -]o(?:ver|n)[ -](?:month|year|week|quarter)\b"
    ),
    "contributors": _pattern(
        r"\bcontribut(?:(?:es?|ed|ing) (?:the )?most|ions? (?:to|by|of))\b|\b(?:top|main|biggest) contributors\b"
    ),
    "outliers": _pattern(
        r"(?:\bare there )?(?:\b(?:any|the|for|and) )?\b(?:outliers?|anomalies)\b(?: (?:in|of|among)\b)?"
        r"|\b(?:by|using|with) (?:the )?(?:iqr|interquartile range)(?: method| rule)?\b"
    ),
    "quality": _pattern(
        r"(?:\bare there )?(?:\b(?:the|any|for) )?\b(?:data quality(?: (?:issues|problems))?"
        r"|(?:duplicates (?:or|and) )?missing values)(?: (?:of|in|for)\b)?"
    ),
}
# The words for a trend or a contribution also say which rows are wanted, so they stay in the question.
_TAKEN_OUT: tuple[Analysis, ...] = ("summary", "outliers", "quality")
_PICKED_ROWS: Mapping[Analysis, str] = {"outliers": "the outliers", "quality": "the rows with missing values"}
_PLURAL = _pattern(r"\b(?:them|these|those)\b")
_OPENING_WORDS = _pattern(rf"\b(?:{_DRAW}|{_SHOW})\b")
_INSPECTS = _pattern(r"(?:\w+ ){0,3}(?:check|analy[sz]e)\b")
_VERB = _pattern(
    rf"^(?:(?:please|can you|could you|now|and|also) )*(?:(?:{_DRAW}|find|identify|detect|flag|spot|check)\b(?: me)?)?"
)
_ASKS = _pattern(r"(?:show|list|give|display|tell|count|compare|what|which|who|how)\b")
_POINTING = terms("above again also instead just now only same too")
_REDRAWS = _pattern(r"^(?:(?:please|can you|could you|now) )*(?:change|display|put|switch|turn)\b")
_THE_ANSWER = terms("answer data number one ones result row value")


@lru_cache(maxsize=4096)
def read_parts(text: str) -> tuple[tuple[Part, ...], str]:
    """Also gives the words that ask for an ER diagram. A part with no question speaks of the answer before."""
    parts: list[Part] = []
    er_diagram = ""
    for clause in (piece for each in _clauses(text) for piece in _NEXT_PICTURE.split(each)):
        if _DIAGRAMS["er"].search(clause):
            er_diagram = clause
            continue
        part = _read_part(clause)
        if parts and (picked := picked_rows(clause, part, parts[-1])):
            parts.append(replace(part, question=f"{parts[-1].question}, {picked}"))
            continue
        leans_back = _REFERS_BACK.search(part.question) or _DETAILS.match(part.question)
        is_dependent = leans_back and part == Part(part.question)
        # What sets the scene holds for every clause after it, so they stay one question.
        if parts and (is_dependent or _SETS_THE_SCENE.match(text) or not (part.question and parts[-1].question)):
            parts[-1] = merged([parts[-1], part], ", and ".join(filter(None, [parts[-1].question, part.question])))
        else:
            parts.append(part)
    is_plain = len(parts) == 1 and not er_diagram and parts[0] == Part(parts[0].question)
    return (replace(parts[0], question=text),) if is_plain else tuple(parts), er_diagram


def beside_the_diagram(clause: str) -> frozenset[str]:
    """What else a clause that asks for an ER diagram says."""
    return terms(_OPENING_WORDS.sub("", _DIAGRAMS["er"].sub("", clause))) - _POINTING


def shaping_words(parts: Iterable[Part]) -> frozenset[str]:
    """What is wanted of the rows, is no longer in the questions, and yet may have shaped a query for them."""
    wanted = (kind for part in parts for kind in (*part.analyses, *part.charts, *part.diagrams))
    return frozenset(kind for kind in wanted if kind in (*_TAKEN_OUT, "histogram", "box", "flow", "tree"))


def picked_rows(clause: str, part: Part, before: Part) -> str:
    """What "a bar chart of them" asks for after "find the outliers". Some charts show them among the rest."""
    among = {"histogram", "scatter", "box", *(["auto"] if "outliers" in before.analyses else [])}
    is_bare = not part.question and {*part.charts} - among and _PLURAL.search(clause)
    return next((f"only {_PICKED_ROWS[kind]}" for kind in before.analyses if is_bare and kind in _PICKED_ROWS), "")


def _clauses(text: str) -> Iterator[str]:
    unquoted = _QUOTED.sub(lambda match: "x" * len(match[0]), text)
    start = 0
    for found in _BREAK.finditer(unquoted):
        # "The name and count of ..." and "find and list ..." are one clause.
        before, after = text[start : found.start()], text[found.end() :]
        is_relative = re.match(r"(who|which)\b", after) and re.search(r"\w (who|whose|whom|which|that) ", before[8:])
        if not _NOUN.match(after) and not is_relative and len(before.split()) > 1:
            yield text[start : found.start() + (found[0][0] == "?")]
            start = found.end()
    yield text[start:]


def _read_part(clause: str) -> Part:
    """Words are taken out only where they say what to make of the rows. Where they say which rows, they stay."""
    pictures = _read_pictures(clause)
    rest, analyses = pictures.question, list[Analysis]()
    for kind, pattern in _ANALYSES.items():
        if not (found := pattern.search(rest)):
            continue
        # "Plot the outliers" is not a chart of all the rows, unless a trend or shares of those are wanted too.
        is_drawn = kind in _PICKED_ROWS and pictures.charts and {*analyses} <= {*_TAKEN_OUT}
        if kind not in _TAKEN_OUT or (_is_asked_for(found, clause) and not is_drawn):
            rest = pattern.sub(" ", rest) if kind in _TAKEN_OUT else rest
            analyses.append(kind)
    if rest == clause and not pictures.charts:
        return Part(clause.strip(), analyses=tuple(analyses))
    rest = _VERB.sub("", " ".join(rest.split())).strip(" ,.:?")
    question = rest if _ASKS.match(rest) else f"Show {rest}"
    return replace(pictures, question="" if _says_nothing_new(rest) else question, analyses=tuple(analyses))


def _read_pictures(clause: str) -> Part:
    rest = _UNWANTED.sub("", clause)
    patterns = (_UNKNOWN_CHART, _DIAGRAMS["flow"], _DIAGRAMS["tree"], _CHART)
    if any(_is_part_of_the_question(found) for pattern in patterns if (found := pattern.search(rest))):
        return Part(clause)
    unknown = tuple(name.lower() for name in _UNKNOWN_CHART.findall(rest))
    rest = _UNKNOWN_CHART.sub(" ", rest)
    diagrams = tuple(kind for kind in cast(tuple[DiagramKind, ...], ("flow", "tree")) if _DIAGRAMS[kind].search(rest))
    for kind in diagrams:
        rest = _DIAGRAMS[kind].sub(" ", rest)
    phrases = " ".join(match[0] for match in _CHART.finditer(rest)).lower()
    charts = charts_named(phrases)
    if not charts and not diagrams and (phrases or unknown or _CHART_VERB.match(rest)):
        charts = ("auto",)
    return Part(_CHART.sub(" ", rest), charts, diagrams, (), unknown) if charts or diagrams else Part(clause)


def _says_nothing_new(text: str) -> bool:
    """As "change the data" does. "The change" and "the number of rows" are other figures."""
    said = terms(_REDRAWS.sub("", text)) - _POINTING
    return len(said) < 2 and said <= _THE_ANSWER


def _opens_its_clause(found: re.Match[str]) -> bool:
    before = _OPENING_WORDS.sub("", found.string[: found.start()].rpartition(",")[2])
    return _says_nothing_new(before.strip()) and "how" not in words(before)


def _is_asked_for(analysis: re.Match[str], clause: str) -> bool:
    """As in "find outliers in X" and "check X for outliers", and not in "how many X are outliers"."""
    lead, is_last = words(analysis[0])[0], not words(analysis.string[analysis.end() :])
    is_added = is_last and (lead == "and" or (lead == "for" and _INSPECTS.match(clause) is not None))
    return is_added or _opens_its_clause(analysis)


def _is_part_of_the_question(picture: re.Match[str]) -> bool:
    """As in "reports that have a bar chart". One count cannot be drawn, so there a picture is what is counted."""
    if _opens_its_clause(picture) or words(picture[0])[0] == "as":
        return False
    before = picture.string[: picture.start()]
    is_one_count = {"how", "many"} <= {*words(before)} and not {"by", "each", "per"} & {*words(picture.string)}
    return is_one_count or (words(before)[-1] in STOP_WORDS and "," not in before[-2:] + picture[0][0])
