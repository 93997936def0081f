"""One request's dealings with the outside world: its model calls, and its one search of the web."""

import asyncio
import re
import time
from collections.abc import Callable

from recall.agent.deps import Deps
from recall.core.answers import Usage
from recall.core.chat import Prompt, Reply
from recall.core.errors import RecallError
from recall.core.findings import WebPage
from recall.core.grounding import Grounding
from recall.core.pii import scrub
from recall.core.ports import Model, Researcher
from recall.core.queries import AnswerWarning
from recall.core.words import STOP_WORDS, words

_MOST_TERMS = 12
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”)(?!\w)""")


class Outside:
    def __init__(self, spend: Callable[[Usage], None]) -> None:
        self._spend = spend
        self.usage = Usage()
        self.pages: list[WebPage] = []
        self.warnings: list[AnswerWarning] = []
        self._has_searched = False
        self._searching = asyncio.Lock()

    async def ask(self, model: Model, prompt: Prompt) -> Reply:
        started = time.perf_counter()
        reply = await model.reply(prompt)
        self._spend(usage := reply.usage + Usage(model_seconds=time.perf_counter() - started))
        self.usage += usage
        return reply

    async def research(self, grounding: Grounding, deps: Deps) -> list[WebPage]:
        """Context layer 4. It waits until a model is about to be asked, since nothing else could use it."""
        async with self._searching:
            if deps.researcher and not self._has_searched and (terms := search_terms(grounding)):
                self._has_searched = True
                await self._search(deps.researcher, terms)
        return self.pages

    async def _search(self, researcher: Researcher, terms: str) -> None:
        try:
            self.pages = await researcher.search(terms)
        except RecallError as error:
            self.warnings.append(AnswerWarning("research_failed", f"It was answered without the web. {error.message}"))


def search_terms(grounding: Grounding) -> str:
    """The question's own words, less numbers, quoted text, and every stored value that it is seen to name."""
    stored = {word for value in grounding.values for word in words(value.value)}
    said = words(_QUOTED.sub(" ", scrub(grounding.question)))
    kept = (word for word in said if word not in STOP_WORDS and word not in stored and not word.isdigit())
    return " ".join(list(dict.fromkeys(kept))[:_MOST_TERMS])
