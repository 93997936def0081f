"""Finds a local model's weights: in a file, in the user's cache, or on the hub."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.core.ports import Operator
from recall.core.queries import Cancellation
from recall.models.families import Family, family_of
from recall.models.hub import Hub

DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"

# One of these that is on disk stays in use, so that an upgrade does not start a download.
_EARLIER_DEFAULTS = ("Qwen/Qwen3-4B-GGUF", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_PREFERRED_QUANTIZATIONS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_ALTERNATIVES = (
    "A small local model is often wrong. For better answers and no download, set GEMINI_API_KEY, "
    "ANTHROPIC_API_KEY, OPENAI_API_KEY or OLLAMA_BASE_URL."
)


class Weights:
    """`wanted` is a .gguf file, a hub repository, or empty for the default."""

    def __init__(self, wanted: str, cache: Path, environment: Mapping[str, str], operator: Operator) -> None:
        self._wanted = wanted
        self._folder = cache / "models"
        self._hub = Hub(environment)
        self._operator = operator

    @property
    def label(self) -> str:
        path = self.on_disk()
        return path.stem.rpartition("--")[2] if path else self._wanted

    def on_disk(self) -> Path | None:
        if self._wanted and (file := user_path(self._wanted)).is_file():
            return file
        repositories = [self._wanted] if self._wanted else [DEFAULT_REPOSITORY, *_EARLIER_DEFAULTS]
        return next((path for name in repositories if (path := self._cached(name)).is_file()), None)

    def check_name(self) -> None:
        """For weights that are not on disk: a path can only be a mistake."""
        if self._wanted.lower().endswith(".gguf") or self._wanted.startswith((".", "/", "~")):
            hint = "Give a .gguf file or a hub repository, as in local:Qwen/Qwen3-4B-GGUF."
            raise RecallError("model_not_found", f"There is no model file {self._wanted}.", hint)

    def fetch(self, cancellation: Cancellation) -> Path:
        """The weights' path, after downloading and converting them if need be."""
        if path := self.on_disk():
            return path
        self.check_name()
        try:
            with self._turn(cancellation):
                return self.on_disk() or self._fetch(self._wanted or DEFAULT_REPOSITORY, cancellation)
        except OSError as error:
            hint = "Free some disk space, or set cache_dir to another folder."
            raise RecallError("download_failed", f"{self._folder} could not be written: {error}.", hint) from error

    def _cached(self, repository: str) -> Path:
        return self._folder / f"{repository.replace('/', '--')}.gguf"

    @contextmanager
    def _turn(self, cancellation: Cancellation) -> Iterator[None]:
        """One process fetches at a time. The others wait, and then find the file."""
        from filelock import FileLock, Timeout

        self._folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder / "fetch.lock")
        has_said = False
        while not lock.is_locked:
            cancellation.check()
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                if not has_said:
                    self._operator.say("Waiting for another Recall to finish downloading a model.")
                has_said = True
        try:
            yield
        finally:
            lock.release()

    def _choose_files(self, repository: str) -> tuple[Sequence[str], Family | None]:
        """One GGUF file, or else the files to convert and their family."""
        names = self._hub.files(repository)
        whole = [name for name in names if name.endswith(".gguf") and not re.search(r"-of-\d+|mmproj", name)]
        preferred = [name for kind in _PREFERRED_QUANTIZATIONS for name in whole if kind in name.lower()]
        if whole:
            return (preferred or whole)[:1], None
        shards = [name for name in names if re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", name)]
        if shards and set(_DESCRIPTIONS) <= set(names) and (family := family_of(repository)):
            return [*_DESCRIPTIONS, *shards], family
        hint = "Choose a repository that has one; such names usually end in -GGUF."
        raise RecallError("model_not_found", f"{repository} has no single-file GGUF model.", hint)

    def _fetch(self, repository: str, cancellation: Cancellation) -> Path:
        """Work happens in a staging folder, and the finished file is moved into place in one step."""
        target = self._cached(repository)
        staging = target.with_suffix(".partial")
        names, family = self._choose_files(repository)
        files = self._already_here(repository, names, staging)
        if sizes := {name: self._hub.size(repository, name) for name in names if name not in files}:
            self._ask_consent(repository, family, sum(sizes.values()), sum(f.stat().st_size for f in files.values()))
        files |= self._download(repository, sizes, staging, cancellation)
        finished = staging / "finished.gguf"
        if family:
            from recall.models.convert import convert_to_gguf

            def on_tensor(done: int, total: int) -> None:
                cancellation.check()
                self._operator.progress("Converting", done, total)

            convert_to_gguf(repository, family, files, finished, on_tensor)
        else:
            (shutil.move if files[names[0]].is_relative_to(staging) else shutil.copyfile)(files[names[0]], finished)
        with finished.open("rb") as file:
            is_model = file.read(4) == b"GGUF"
        if is_model:
            finished.replace(target)
        shutil.rmtree(staging, ignore_errors=True)
        if not is_model:
            hint = "A proxy may have answered in the hub's place. Check the network and try again."
            raise RecallError("download_failed", f"What came from {repository} is not a model.", hint)
        return target

    def _already_here(self, repository: str, names: Sequence[str], staging: Path) -> dict[str, Path]:
        staged = {name: staging / name for name in names if (staging / name).is_file()}
        return {name: path for name in names if (path := self._hub.already_downloaded(repository, name))} | staged

    def _ask_consent(self, repository: str, family: Family | None, missing: int, present: int) -> None:
        download = f"The local model {repository} is a download of {_as_size(missing)}"
        if family:
            kept = (missing + present) * family.kept_share
            self._operator.say(
                f"{download}. It is converted once, which needs {_as_size(missing + kept)} of free disk space, "
                f"and {_as_size(kept)} is kept in {self._folder}."
            )
        else:
            self._operator.say(f"{download}, kept in {self._folder}.")
        self._operator.say(_ALTERNATIVES)
        if not self._operator.confirm(f"Download {_as_size(missing)} now?"):
            hint = "Set one of those variables, or use --model local:FILE.gguf, or ask again and agree."
            raise RecallError("download_declined", "The model was not downloaded.", hint)

    def _download(
        self, repository: str, sizes: Mapping[str, int], staging: Path, cancellation: Cancellation
    ) -> dict[str, Path]:
        staging.mkdir(parents=True, exist_ok=True)
        for leftover in staging.rglob("*.incomplete"):
            leftover.unlink()
        files: dict[str, Path] = {}

        def on_bytes(received: int) -> None:
            cancellation.check()
            self._operator.progress("Downloading", sum(sizes[name] for name in files) + received, sum(sizes.values()))

        for name in sizes:
            files[name] = self._hub.download(repository, name, staging, on_bytes)
        return files


def _as_size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
