"""What a hook knows of one conversation with a coding agent. Each call is a new process, so it is kept in a file."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_KEPT_SECONDS = 30 * 24 * 3600
_TRANSCRIPT_TAIL = 2_000_000


class AgentSession:
    """A list of facts, one a line. Lines are only appended, since an agent may run several hooks at once."""

    def __init__(self, folder: Path, session_id: str) -> None:
        name = hashlib.sha256(session_id.encode(errors="replace")).hexdigest()[:24]
        self._file = folder / name if session_id else None
        self.facts: dict[str, None] = {}
        """The oldest first."""
        with suppress(OSError):
            self.facts = dict.fromkeys(self._file.read_text(encoding="ascii").split()) if self._file else {}

    def add(self, facts: Iterable[str]) -> None:
        if self._file and (lines := "".join(f"{fact}\n" for fact in facts)):
            with suppress(OSError):  # It would only repeat itself.
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with self._file.open("a", encoding="ascii") as file:
                    file.write(lines)

    def start_anew(self) -> None:
        """The agent has lost what it was told. Old conversations' files go too."""
        self.facts = {}
        with suppress(OSError):
            for file in self._file.parent.iterdir() if self._file else ():
                if file == self._file or time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                    file.unlink()


def last_prompt(transcript: Path) -> str:
    """What the person last typed, from Claude Code's record of the conversation. Empty if it cannot be told."""
    with suppress(OSError), transcript.open("rb") as file:
        file.seek(max(file.seek(0, 2) - _TRANSCRIPT_TAIL, 0))
        for line in reversed(file.read().splitlines()):
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                entry = json.loads(line) if b'"user"' in line else {}
                if entry["type"] == "user" and not entry.get("isMeta") and (said := " ".join(_texts(entry["message"]))):
                    return said
    return ""


def _texts(message: dict[str, object]) -> Iterator[str]:
    content = message["content"]
    yield from (
        [part["text"] for part in content if part["type"] == "text"] if isinstance(content, list) else [str(content)]
    )
