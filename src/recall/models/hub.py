"""Files from the Hugging Face hub, or from whatever HF_ENDPOINT names."""

import io
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recall.core.errors import RecallError

_ANSWER_SECONDS = 10


class Hub:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._endpoint = environment.get("HF_ENDPOINT") or None
        self._token = environment.get("HF_TOKEN") or None

    def files(self, repository: str) -> list[str]:
        from huggingface_hub import HfApi

        with _translated(repository):
            return HfApi(endpoint=self._endpoint, token=self._token).list_repo_files(repository)

    def size(self, repository: str, name: str) -> int:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        with _translated(repository):
            url = hf_hub_url(repository, name, endpoint=self._endpoint)
            metadata = get_hf_file_metadata(url, token=self._token, timeout=_ANSWER_SECONDS, endpoint=self._endpoint)
            return metadata.size or 0

    def already_downloaded(self, repository: str, name: str) -> Path | None:
        """The file, if another program has put it in the hub's shared cache."""
        from huggingface_hub import try_to_load_from_cache

        found = None if self._endpoint else try_to_load_from_cache(repository, name)
        return Path(found) if isinstance(found, str) else None

    def download(self, repository: str, name: str, folder: Path, on_bytes: Callable[[int], None]) -> Path:
        """The file appears under `folder` only once it is whole. `on_bytes` is told the count so far, and may raise."""
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm  # type: ignore[import-untyped]

        class Counter(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **options: Any) -> None:
                self._received = options.get("initial", 0)
                super().__init__(file=io.StringIO(), disable=True)

            def update(self, count: float | None = 1) -> None:
                self._received += int(count or 0)
                on_bytes(self._received)

        with _translated(repository):
            path = hf_hub_download(
                repository, name, local_dir=folder, endpoint=self._endpoint, token=self._token, tqdm_class=Counter
            )
        return Path(path)


@contextmanager
def _translated(repository: str) -> Iterator[None]:
    import httpx2
    from huggingface_hub.errors import HFValidationError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except HFValidationError:
        hint = "Give a .gguf file or a hub repository, as in local:Qwen/Qwen3-4B-GGUF."
        raise RecallError("model_not_found", f"{repository} is neither a file nor a hub repository.", hint) from None
    except (httpx2.HTTPError, OSError, RuntimeError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404, 451):
            hint = "Check its name. A gated model needs HF_TOKEN."
            raise RecallError("model_not_found", f"The hub refused {repository} (HTTP {status}).", hint) from error
        reason = str(error).strip().partition("\n")[0].rstrip(".")[:200]
        hint = "Check the network and the free disk space, and try again; or use --model local:FILE.gguf."
        raise RecallError("download_failed", f"{repository} could not be downloaded: {reason}.", hint) from error
