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
from recall.models.hub import Hub, HubRefusedError

DEFAULT_REPOSITORY = "Qwen/Qwen3-4B-GGUF"
DEFAULT_FILE = "Qwen3-4B-Q4_K_M.gguf"
FALLBACK_REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_CONVERTIBLE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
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
        repositories = [self._wanted] if self._wanted else [DEFAULT_REPOSITORY, FALLBACK_REPOSITORY]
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
                return self.on_disk() or self._fetch_wanted(cancellation)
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

    def _fetch_wanted(self, cancellation: Cancellation) -> Path:
        if self._wanted:
            return self._fetch(self._wanted, self._choose_files(self._wanted), cancellation)
        try:
            return self._fetch(DEFAULT_REPOSITORY, [DEFAULT_FILE], cancellation)
        except HubRefusedError:
            self._operator.say(f"The hub refused {DEFAULT_REPOSITORY}, so the smaller {FALLBACK_REPOSITORY} is used.")
            return self._fetch(FALLBACK_REPOSITORY, _CONVERTIBLE_FILES, cancellation)

    def _choose_files(self, repository: str) -> Sequence[str]:
        names = self._hub.files(repository)
        whole = [name for name in names if name.endswith(".gguf") and not re.search(r"-of-\d+|mmproj", name)]
        preferred = [name for kind in _PREFERRED_QUANTIZATIONS for name in whole if kind in name.lower()]
        if whole:
            return (preferred or whole)[:1]
        if set(_CONVERTIBLE_FILES) <= set(names) and "smollm2" in repository.lower():
            return _CONVERTIBLE_FILES
        hint = "Choose a repository that has one; such names usually end in -GGUF."
        raise RecallError("model_not_found", f"{repository} has no single-file GGUF model.", hint)

    def _fetch(self, repository: str, names: Sequence[str], cancellation: Cancellation) -> Path:
        """Work happens in a staging folder, and the finished file is moved into place in one step."""
        target = self._cached(repository)
        staging = target.with_suffix(".partial")
        files = self._download(repository, names, staging, cancellation)
        finished = staging / "finished.gguf"
        if len(names) == 1:
            (shutil.move if files[names[0]].is_relative_to(staging) else shutil.copyfile)(files[names[0]], finished)
        else:
            from recall.models.convert import convert_to_gguf

            self._operator.say(f"{repository} is converted once, to a file of about half its size in {self._folder}.")

            def on_tensor(done: int, total: int) -> None:
                cancellation.check()
                self._operator.progress("Converting", done, total)

            convert_to_gguf(repository, files, finished, on_tensor)
        with finished.open("rb") as file:
            is_model = file.read(4) == b"GGUF"
        if is_model:
            finished.replace(target)
        shutil.rmtree(staging, ignore_errors=True)
        if not is_model:
            hint = "A proxy may have answered in the hub's place. Check the network and try again."
            raise RecallError("download_failed", f"What came from {repository} is not a model.", hint)
        return target

    def _download(
        self, repository: str, names: Sequence[str], staging: Path, cancellation: Cancellation
    ) -> dict[str, Path]:
        staged = {name: staging / name for name in names if (staging / name).is_file()}
        files = {name: path for name in names if (path := self._hub.already_downloaded(repository, name))} | staged
        sizes = {name: self._hub.size(repository, name) for name in names if name not in files}
        total = sum(sizes.values())
        if sizes:
            size = f"{total / 1e9:.1f} GB" if total >= 1e9 else f"{total / 1e6:.0f} MB"
            self._operator.say(f"The local model {repository} is a download of {size}, kept in {self._folder}.")
            self._operator.say(_ALTERNATIVES)
            if not self._operator.confirm(f"Download {size} now?"):
                hint = "Set one of those variables, or use --model local:FILE.gguf, or ask again and agree."
                raise RecallError("download_declined", "The model was not downloaded.", hint)
        staging.mkdir(parents=True, exist_ok=True)
        for leftover in staging.rglob("*.incomplete"):
            leftover.unlink()

        def on_bytes(received: int) -> None:
            cancellation.check()
            self._operator.progress("Downloading", sum(sizes[n] for n in sizes if n in files) + received, total)

        for name in sizes:
            files[name] = self._hub.download(repository, name, staging, on_bytes)
        return files
