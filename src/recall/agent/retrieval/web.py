"""A request's one search of the web. It waits until a model is about to be asked, since nothing else could use it."""

import asyncio
import re

from recall.core.errors import RecallError
from recall.core.findings import WebPage
from recall.core.grounding import Grounding
from recall.core.pii.text import scrub
from recall.core.ports import Researcher
from recall.core.queries import AnswerWarning
from recall.core.words import STOP_WORDS, words

_MOST_TERMS = 12
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”)(?!\w)""")


class WebSearch:
    def __init__(self, researcher: Researcher | None) -> None:
        self._researcher = researcher
        self._searching = asyncio.Lock()
        self.pages: list[WebPage] = []
        self.warnings: list[AnswerWarning] = []

    async def pages_for(self, grounding: Grounding) -> list[WebPage]:
        async with self._searching:
            if (researcher := self._researcher) and (terms := search_terms(grounding)):
                self._researcher = None
                try:
                    self.pages = await researcher.search(terms)
                except RecallError as error:
                    message = f"It was answered without the web. {error.message}"
                    self.warnings.append(AnswerWarning("research_failed", message))
        return self.pages


def search_terms(grounding: Grounding) -> str:
    """The question's own words, less numbers, quoted text, and every stored value that it is seen to name."""
    stored = {word for value in grounding.values for word in words(value.value)}
    said = words(_QUOTED.sub(" ", scrub(grounding.question)))
    kept = (word for word in said if word not in STOP_WORDS and word not in stored and not word.isdigit())
    return " ".join(list(dict.fromkeys(kept))[:_MOST_TERMS])
