"""Embeddings from Ollama or Gemini, and the choice of an embedder."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.ports import Embedder, Operator, Vectors
from recall.models.minilm import MiniLM
from recall.models.ollama import ollama_url

DEFAULT_EMBEDDERS = {"ollama": "nomic-embed-text", "gemini": "gemini-embedding-2"}
Fetch = Callable[[Sequence[str], bool], list[list[float]]]
"""Takes texts, and whether they are queries."""

_BATCH = 100  # Gemini takes no more.
_LONGEST_TEXT = 6000
_SECONDS, _PAUSE_SECONDS = 30, 15
_GEMINI_WIDTH = 768
_KEPT_QUERIES = 4096
_UNRELATED = (
    "The train leaves at dawn.",
    "How do bees find flowers?",
    "She tuned the old piano.",
    "Boil the rice for ten minutes.",
    "What lies beyond the mountains?",
    "The jury reached no verdict.",
    "A spare tyre is in the boot.",
    "Who painted the ceiling?",
    "Snow closed the school.",
    "The goalkeeper hurt his wrist.",
    "Why is the sea salty?",
    "Grandfather's watch has stopped.",
)


def choose_embedder(setting: str, environment: Mapping[str, str], cache: Path, operator: Operator) -> Embedder | None:
    provider, _, name = (part.strip() for part in setting.partition(":"))
    if (provider := provider.lower()) in ("none", "local") and not name:
        return MiniLM(cache, environment, operator) if provider == "local" else None
    if provider not in DEFAULT_EMBEDDERS:
        hint = "Use local, ollama, ollama:NAME, gemini, gemini:NAME or none."
        raise RecallError("bad_settings", f"The setting embedder, {setting[:80]!r}, names no known provider.", hint)
    name = name or DEFAULT_EMBEDDERS[provider]
    return HostedEmbedder(f"{provider}:{name}", (_ollama if provider == "ollama" else _gemini)(name, environment))


class HostedEmbedder:
    """While its server fails, search goes by keywords."""

    def __init__(self, name: str, fetch: Fetch) -> None:
        self.name = name
        self._fetch = fetch
        self._paused_until = 0.0
        self._recent: dict[str, Vectors] = {}
        self._centre = lru_cache(maxsize=2)(lambda is_query: self._units(_UNRELATED, is_query).mean(axis=0))

    def embed(self, texts: Sequence[str], *, is_query: bool = False, lasting: bool = False) -> "Vectors | None":
        if time.monotonic() < self._paused_until:
            return None
        try:
            return self._queries(texts) if is_query else self._centred(texts, is_query=False)
        except Exception as error:  # The SDKs' errors share no narrower base, and may quote the key.
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            self._centre.cache_clear()
            self._recent = {}
            status = getattr(error, "code", None) or getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else type(error).__name__
            logging.getLogger("recall").warning("%s failed (%s), so search uses keywords for now.", self.name, cause)
            return None

    def _queries(self, texts: Sequence[str]) -> Vectors:
        """Kept for a while: a question is searched for in every layer, and compared with the same taught ones."""
        import numpy as np

        self._recent = recent = self._recent if len(self._recent) < _KEPT_QUERIES else {}
        if new := [text for text in dict.fromkeys(texts) if text not in recent]:
            recent.update(zip(new, self._centred(new, is_query=True), strict=True))
        return np.stack([recent[text] for text in texts])

    def _centred(self, texts: Sequence[str], is_query: bool) -> Vectors:
        """These models give any two texts a high cosine. Taking away what all texts share brings that near 0."""
        return _unit(self._units(texts, is_query) - self._centre(is_query))

    def _units(self, texts: Sequence[str], is_query: bool) -> Vectors:
        import numpy as np

        batches = ([text[:_LONGEST_TEXT] for text in texts[at : at + _BATCH]] for at in range(0, len(texts), _BATCH))
        vectors = np.array([vector for batch in batches for vector in self._fetch(batch, is_query)], np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ValueError("not one vector for each text")
        return _unit(vectors)


def _unit(vectors: Vectors) -> Vectors:
    import numpy as np

    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-3), np.float32)


def _ollama(model: str, environment: Mapping[str, str]) -> Fetch:
    def fetch(texts: Sequence[str], is_query: bool) -> list[list[float]]:
        import httpx2

        task = ("search_query: " if is_query else "search_document: ") if "nomic" in model else ""
        body = {"model": model, "input": [task + text for text in texts]}
        timeout = httpx2.Timeout(_SECONDS, connect=3)
        reply = httpx2.post(f"{ollama_url(environment)}/api/embed", json=body, timeout=timeout)
        return list(reply.raise_for_status().json()["embeddings"])

    return fetch


def _gemini(model: str, environment: Mapping[str, str]) -> Fetch:
    key = (environment.get("GEMINI_API_KEY") or environment.get("GOOGLE_API_KEY", "")).strip()
    if not key:
        raise RecallError("bad_settings", "The embedder is gemini, and there is no key.", "Set GEMINI_API_KEY.")

    def fetch(texts: Sequence[str], is_query: bool) -> list[list[float]]:
        from google.genai import Client, types

        config = types.EmbedContentConfig(output_dimensionality=_GEMINI_WIDTH)
        if model.endswith("-001"):  # Later models take the task in the text.
            config.task_type, task = "RETRIEVAL_QUERY" if is_query else "RETRIEVAL_DOCUMENT", ""
        else:
            task = "task: search result | query: " if is_query else "title: none | text: "
        options = types.HttpOptions(base_url=environment.get("GOOGLE_GEMINI_BASE_URL") or None, timeout=_SECONDS * 1000)
        with Client(api_key=key, http_options=options) as client:
            # A list of strings would be merged into one input.
            contents: list[types.ContentUnion] = [types.Content(parts=[types.Part(text=task + text)]) for text in texts]
            reply = client.models.embed_content(model=model, contents=contents, config=config)
        return [embedding.values or [] for embedding in reply.embeddings or ()]

    return fetch
