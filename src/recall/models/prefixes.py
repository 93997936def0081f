"""Keeps on disk what the local model has made of a schema, so that each new process need not read it again."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall.core.queries import Cancellation

_KEPT_FILES = 4  # Each takes 40 to 300 MB.


class Prefixes:
    """Any failure here only means that the model reads the whole prompt."""

    def __init__(self, server: Any, key: str, weights: Path, folder: Path) -> None:
        self.server = server
        self._key = key
        self._folder = folder
        self._model = f"{weights} {weights.stat().st_mtime_ns}"
        self._current = ""

    def prepare(self, request: dict[str, Any], cancellation: Cancellation) -> None:
        """Have the model hold this beginning of a prompt."""
        name = hashlib.sha256(json.dumps([self._model, request["messages"]]).encode()).hexdigest()[:32]
        if name == self._current:
            return
        file = self._folder / name
        with suppress(OSError):
            if file.exists() and self._slot("restore", name):
                file.touch()
            else:
                self.server.handle_chat_completions(request | {"max_tokens": 1}, lambda _: cancellation.requested)
                cancellation.check()
                self._save(file)
        self._current = name

    def _save(self, file: Path) -> None:
        partial = file.with_suffix(f".{os.getpid()}")
        if self._slot("save", partial.name):
            partial.replace(file)
        for old in sorted(self._folder.iterdir(), key=lambda each: -each.stat().st_mtime)[_KEPT_FILES:]:
            old.unlink()

    def _slot(self, action: str, name: str) -> bool:
        import httpx2

        url, headers = f"{self.server.listening_address}/slots/0", {"Authorization": f"Bearer {self._key}"}
        try:
            options: dict[str, Any] = {"params": {"action": action}, "headers": headers, "timeout": 60}
            return httpx2.post(url, json={"filename": name}, trust_env=False, **options).is_success
        except httpx2.HTTPError:
            return False
