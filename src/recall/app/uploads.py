"""Files that arrive through the page. Each batch waits in a folder of its own until it is connected."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import AsyncIterable
from pathlib import Path

from recall.core.errors import RecallError
from recall.sources.files.options import SUFFIXES

MOST_FILE_BYTES, MOST_FILES = 2 * 10**9, 200
_DATABASES = (".sqlite", ".sqlite3", ".db", ".duckdb")
_KEPT_SECONDS, _LONGEST_NAME = 86_400, 200


class Uploads:
    def __init__(self, home: Path) -> None:
        self.folder = home / "uploads"
        self._waiting = self.folder / ".waiting"

    async def add(self, batch: str, name: str, content: AsyncIterable[bytes]) -> int:
        """Returns its size. A file that does not arrive whole is not kept."""
        try:
            folder = await asyncio.to_thread(self._prepare, batch, name)
            with tempfile.TemporaryDirectory(dir=self._waiting) as scratch:
                with (draft := Path(scratch, "draft")).open("wb") as file:
                    async for chunk in content:
                        if file.tell() + len(chunk) > MOST_FILE_BYTES:
                            raise too_large(name)
                        await asyncio.to_thread(file.write, chunk)
                return draft.replace(folder / name).stat().st_size
        except OSError as error:
            hint = "Check that the server's disk has room."
            raise RecallError("bad_file", f"{name} could not be kept: {error.strerror}.", hint) from error

    def of_batch(self, batch: str) -> list[str]:
        return _to_open(self._waiting / batch)

    def of_database(self, name: str) -> list[str]:
        return _to_open(self.folder / name)

    def keep(self, batch: str, name: str) -> None:
        self.discard(name)
        (self._waiting / batch).rename(self.folder / name)

    def discard(self, name: str) -> None:
        shutil.rmtree(self.folder / name, ignore_errors=True)

    def make_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")

    def _prepare(self, batch: str, name: str) -> Path:
        is_plain = name.isprintable() and not {"/", "\\", ":"} & {*name} and not name.startswith((".", "~$"))
        if not is_plain or len(name.encode()) > _LONGEST_NAME:
            raise RecallError("bad_file", f"{name[:80]!r} cannot be a file's name.", "Rename the file.")
        if Path(name).suffix.lower() not in (kinds := (*SUFFIXES, *_DATABASES)):
            raise RecallError("bad_file", f"Recall does not read files like {name}.", f"It reads {', '.join(kinds)}.")
        self.make_folder()
        (folder := self._waiting / batch).mkdir(parents=True, exist_ok=True)
        for old in self._waiting.iterdir():
            if old != folder and time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
        if len({name, *(each.name for each in folder.iterdir())}) > MOST_FILES:
            raise RecallError("bad_file", f"An upload has at most {MOST_FILES} files.", "Name their folder with --db.")
        return folder


def _to_open(folder: Path) -> list[str]:
    """The folder where that reads them all, since a file that is broken is then only left out."""
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    if not files:
        raise RecallError("bad_file", "No file of this upload is on the server.", "Choose the files again.")
    if files[1:] and (database := next((each for each in files if each.suffix.lower() in _DATABASES), None)):
        raise RecallError("bad_file", f"{database.name} is a whole database.", "Upload it by itself.")
    return [str(folder)] if files[1:] and not any(".txt" in each.name.lower() for each in files) else [*map(str, files)]


def too_large(name: str) -> RecallError:
    return RecallError("bad_file", f"{name} is larger than {MOST_FILE_BYTES // 10**9} GB.", "Open it with --db.")
