"""Sentence embeddings from all-MiniLM-L6-v2, on the CPU."""

import shutil
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from recall.core.errors import RecallError
from recall.core.ports import Operator, Vectors
from recall.models.hub import Hub
from recall.models.vector_cache import kept_vectors

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_NETWORK = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256
# Without a network, each command would otherwise wait for the hub again.
_RETRY_SECONDS = 3600


class MiniLM:
    name = _REPOSITORY

    def __init__(self, cache: Path, environment: Mapping[str, str], operator: Operator) -> None:
        self._folder = cache / "models" / _REPOSITORY.replace("/", "--")
        self._failure_mark = self._folder.with_name(f"{self._folder.name}.unavailable")
        self._hub = Hub(environment)
        self._operator = operator
        self._lock = threading.Lock()
        self._has_failed = False

    @property
    def is_downloaded(self) -> bool:
        return (self._folder / _NETWORK).is_file()

    def embed(self, texts: Sequence[str], *, is_query: bool = False, lasting: bool = False) -> "Vectors | None":
        import numpy as np

        with self._lock:
            if not self.is_downloaded and not self._download():
                return None
        # One text at a time: the quantized model's vectors shift with the rest of a batch.
        embed = partial(_embed, self._folder)
        vectors = kept_vectors(self._folder / "vectors.sqlite", texts, embed) if lasting else list(map(embed, texts))
        return np.stack(vectors)

    def _download(self) -> bool:
        mark = self._failure_mark
        if self._has_failed or (mark.exists() and time.time() - mark.stat().st_mtime < _RETRY_SECONDS):
            return False
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            size = self._hub.size(_REPOSITORY, _NETWORK)
            self._operator.say(f"Downloading the search model {_REPOSITORY} ({size / 1e6:.0f} MB, once).")
            with tempfile.TemporaryDirectory(dir=self._folder.parent, suffix=".partial") as staging:
                # The network comes last, since its presence marks the download as whole.
                for name in (_TOKENIZER, _NETWORK):
                    file = self._hub.download(_REPOSITORY, name, Path(staging), lambda _: None)
                    (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(file, self._folder / name)
        except (RecallError, OSError):
            self._has_failed = True
            self._operator.say(f"The search model {_REPOSITORY} could not be had, so search uses keywords alone.")
            with suppress(OSError):
                mark.touch()
        return not self._has_failed


@lru_cache(maxsize=10_000)
def _embed(folder: Path, text: str) -> Vectors:
    import numpy as np

    tokenizer, session = _load(folder)
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


@lru_cache(maxsize=1)
def _load(folder: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More threads spin between calls, taking cores from the language model.
    options.log_severity_level = 3
    try:
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MAX_TOKENS)
        return tokenizer.compile(), onnxruntime.InferenceSession(folder / _NETWORK, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base.
        hint = f"Delete {folder} to download it again, or set embedder to none."
        raise RecallError("model_unavailable", "The search model's files are damaged.", hint) from error
