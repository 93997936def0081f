"""Recall with the further doors that its own commands and servers use. None of this is public."""

from collections.abc import AsyncGenerator, Callable

from recall.app.analyst import Analyst
from recall.app.configuration import Configuration
from recall.app.conversations import Conversations
from recall.app.model_setup import ModelSetup
from recall.app.project import Project
from recall.app.recall import Recall
from recall.app.wiring import Wiring
from recall.core.events import Event
from recall.demo.install import SAMPLES

Events = AsyncGenerator[Event, None]


class Workspace(Recall):
    def __init__(self, configuration: Configuration) -> None:
        self._open(configuration)
        self.project = Project(self._wiring, self.memory)
        self.analyst = Analyst(self._wiring)
        self.conversations = Conversations(self._wiring, self)
        self.model_setup = ModelSetup(self._wiring, self._bridge)
        self.watchers: list[Callable[[Events], Events]] = []
        """Each passes on the events of every `astream`, and may take note of them."""

    def astream(self, question: str, *, session: str | None = None, fresh: bool = False) -> Events:
        events = super().astream(question, session=session, fresh=fresh)
        for watch in self.watchers:
            events = watch(events)
        return events

    @property
    def wiring(self) -> Wiring:
        return self._wiring

    def forgo_downloading_a_model(self) -> None:
        """Where nobody can be asked, gigabytes are not fetched on the strength of a default."""
        model = self._wiring.model
        if model and not model.is_at_hand and not self._wiring.configuration.settings.model:
            self._wiring.model = None

    def suggestions(self) -> list[str]:
        """Questions that are answered at once."""
        if (sample := SAMPLES.get(str(self._wiring.configuration.settings.db))) is not None:
            return list(sample.suggestions)
        taught = [note.text for note in self._wiring.book.notes(["query"])]
        return [*taught[:-4:-1], "Draw the ER diagram", "What tables are there?"][:4] if self._wiring.source else []

    def close(self) -> None:
        self.model_setup.close()
        super().close()
