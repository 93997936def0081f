"""A GGUF model run in this process by llama.cpp."""

import json
import math
import os
import re
import secrets
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from recall.core.answers import Usage
from recall.core.chat import Finish, Prompt, Reply, Token
from recall.core.errors import RecallError
from recall.core.queries import Cancellation
from recall.core.threads import cancellable
from recall.models.prefixes import Prefixes
from recall.models.weights import Weights

_CONTEXT_TOKENS = 4096
_REPLY_TOKENS = 300
# Cancelling is noticed between batches of the prompt, so they are kept short.
_BATCH_TOKENS = 64
_LOOP_CHARACTERS, _LOOP_REPEATS = 50, 4
_TOKENS_WEIGHED = 3
_CONTROL_TOKEN = re.compile(r"<(?=\|)")

_one_at_a_time = threading.Lock()


class LocalModel:
    small = True

    def __init__(self, weights: Weights, cache: Path) -> None:
        self._prefixes = cache / "prefixes"
        self.weights = weights

    @property
    def name(self) -> str:
        return f"local:{self.weights.label}".removesuffix(":")

    @property
    def is_at_hand(self) -> bool:
        return self.weights.on_disk() is not None

    async def reply(self, prompt: Prompt) -> Reply:
        return await cancellable(lambda cancellation: self._generate(prompt, cancellation))

    async def aclose(self) -> None:
        """The model stays loaded for the next Recall in this process."""

    def _generate(self, prompt: Prompt, cancellation: Cancellation) -> Reply:
        path = self.weights.fetch(cancellation)
        chunks: list[dict[str, Any]] = []

        def collect(chunk: dict[str, Any]) -> bool:
            chunks.append(chunk)
            return cancellation.requested or _is_looping(_text_of(chunks))

        with _one_at_a_time:
            cancellation.check()
            prefixes = _load(path, self._prefixes)
            if prompt.lasting:
                prefixes.prepare(_request(Prompt(prompt.system, prompt.lasting)), cancellation)
            prefixes.server.handle_chat_completions(_request(prompt), collect)
        cancellation.check()
        if error := next((chunk["error"] for chunk in chunks if "error" in chunk), None):
            raise self._translate(error)
        choices = [choice for chunk in chunks for choice in chunk.get("choices", ())]
        text = prompt.opening + _text_of(chunks)
        counts: dict[str, int] = next((chunk["usage"] for chunk in chunks if chunk.get("usage")), {})
        read = max((chunk.get("prompt_progress", {}).get("total", 0) for chunk in chunks), default=0)
        usage = Usage(1, counts.get("prompt_tokens", read), counts.get("completion_tokens", len(choices)))
        finish: Finish = "stop" if any(choice["finish_reason"] == "stop" for choice in choices) else "length"
        weighed = (token for choice in choices for token in (choice.get("logprobs") or {}).get("content", ()))
        return Reply(text, finish, usage, tokens=tuple(map(_token, weighed)))

    def _translate(self, error: dict[str, Any]) -> RecallError:
        if error.get("type") == "exceed_context_size_error":
            hint = "Ask a shorter question, lower the max_tables setting, or use a hosted model."
            return RecallError("model_context", f"The prompt is too long for {self.name}.", hint)
        hint = "Use a chat model's GGUF file, or another --model."
        return RecallError("model_unavailable", f"{self.name} failed: {error.get('message')}", hint)


def _text_of(chunks: list[dict[str, Any]]) -> str:
    return "".join(choice["delta"].get("content") or "" for chunk in chunks for choice in chunk.get("choices", ()))


def _token(written: dict[str, Any]) -> Token:
    weighed = (*written["top_logprobs"], written)
    return Token(written["token"], {each["token"]: math.exp(each["logprob"]) for each in weighed})


def _is_looping(text: str) -> bool:
    """Once a small model repeats itself, it does so up to the limit, which takes most of a minute."""
    return len(text) > _LOOP_CHARACTERS and text.count(text[-_LOOP_CHARACTERS:]) >= _LOOP_REPEATS


def _request(prompt: Prompt) -> dict[str, Any]:
    # A stored value such as <|im_end|> must stay text, and not end the turn.
    messages = [message | {"content": _CONTROL_TOKEN.sub("< ", message["content"])} for message in prompt.as_messages()]
    if prompt.opening:
        messages.append({"role": "assistant", "content": prompt.opening})
    grammar = f"root ::= ({' | '.join(map(json.dumps, prompt.starts))}) .*"
    return {
        **({"grammar": grammar} if prompt.starts else {}),
        **({"logprobs": True, "top_logprobs": _TOKENS_WEIGHED} if prompt.wants_tokens else {}),
        "logit_bias": list(prompt.biases.items()),
        "messages": messages,
        "max_tokens": _REPLY_TOKENS,
        "temperature": 0.7 if prompt.vary else 0,
        "seed": len(prompt.turns),
        "stop": ["```"] if prompt.opening else [],
        "chat_template_kwargs": {"enable_thinking": False},
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,
    }


@lru_cache(maxsize=1)
def _load(path: Path, prefixes: Path) -> Prefixes:
    import xllamacpp

    with suppress(OSError):
        prefixes.mkdir(mode=0o700, parents=True, exist_ok=True)
    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.n_ctx = _CONTEXT_TOKENS
    settings.n_batch = settings.n_ubatch = _BATCH_TOKENS
    settings.n_parallel = 1
    # On a CPU it writes a third faster without.
    if all(device["name"] == "CPU" for device in xllamacpp.get_device_info()):
        settings.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    settings.slot_save_path = f"{prefixes}{os.sep}"
    settings.cache_ram_mib = 1024
    settings.enable_reasoning = 0
    settings.warmup = settings.ui = False
    settings.verbosity = -1
    if hasattr(os, "sched_getaffinity") and (allowed := len(os.sched_getaffinity(0))) < (os.cpu_count() or 0):
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = allowed
    # The server also listens on a loopback port, which nobody else may use.
    settings.api_keys = [key := secrets.token_hex(16)]
    try:
        return Prefixes(xllamacpp.Server(settings), key, path, prefixes)
    except RuntimeError as error:
        hint = "Check that it is a whole GGUF file and that there is enough memory. Delete it to download it again."
        raise RecallError("model_unavailable", f"llama.cpp could not load {path}.", hint) from error
