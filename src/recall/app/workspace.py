"""Recall with the further doors that its own commands and servers use. None of this is public."""

from recall.app.analyst import Analyst
from recall.app.configuration import Configuration
from recall.app.project import Project
from recall.app.recall import Recall
from recall.app.wiring import Wiring


class Workspace(Recall):
    def __init__(self, configuration: Configuration) -> None:
        self._open(configuration)
        self.project = Project(self._wiring, self.memory)
        self.analyst = Analyst(self._wiring)

    @property
    def wiring(self) -> Wiring:
        return self._wiring

    def forgo_downloading_a_model(self) -> None:
        """Where nobody can be asked, gigabytes are not fetched on the strength of a default."""
        model = self._wiring.model
        if model and not model.is_at_hand and not self._wiring.configuration.settings.model:
            self._wiring.model = None
