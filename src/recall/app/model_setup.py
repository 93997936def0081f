"""Choosing a model while a server runs: a key, or the local download."""

import threading
from dataclasses import dataclass, replace

from recall.app.bridge import Bridge
from recall.app.wiring import Wiring
from recall.core.chat import GREETING
from recall.core.errors import RecallError
from recall.core.ports import Model
from recall.core.queries import Cancellation
from recall.models.choice import choose_model
from recall.models.local import LocalModel


@dataclass(frozen=True)
class Download:
    label: str
    done: int = 0
    total: int = 0
    error: str = ""


class ModelSetup:
    """It is the download's operator, and the person who asked for it has agreed."""

    def __init__(self, wiring: Wiring, bridge: Bridge) -> None:
        self.download: Download | None = None
        self._wiring = wiring
        self._bridge = bridge
        self._cancellation = Cancellation()
        self._lock = threading.Lock()

    @property
    def model(self) -> Model | None:
        return self._wiring.model

    def use_key(self, provider: str, key: str) -> None:
        """It is tried first, and then held only by this process."""
        configuration = self._wiring.configuration
        environment = {**configuration.environment, f"{provider.upper()}_API_KEY": key}
        model = choose_model(provider, environment, configuration.cache, self, configuration.settings.model_timeout)
        assert model is not None
        self._bridge.call(model.reply(GREETING))
        self._wiring.model = model

    def use_local(self) -> None:
        with self._lock:
            if self.download is None or self.download.error:
                self.download = Download("Starting the download")
                threading.Thread(target=self._fetch, daemon=True).start()

    def close(self) -> None:
        self._cancellation.request()

    def say(self, message: str) -> None:
        self.download = Download(message)

    def confirm(self, question: str) -> bool:
        return True

    def progress(self, label: str, done: int, total: int) -> None:
        self.download = Download(label, done, total)

    def _fetch(self) -> None:
        configuration = self._wiring.configuration
        model = choose_model("local", configuration.environment, configuration.cache, self)
        assert isinstance(model, LocalModel)
        try:
            model.weights.fetch(self._cancellation)
        except RecallError as error:
            self.download = replace(self.download or Download(""), error=str(error))
        else:
            self._wiring.model, self.download = model, None
