"""Getting a local model's weights, from a hub on this machine."""

import hashlib
import json

import gguf
import numpy as np
import pytest
from safetensors.numpy import save

from recall.core.queries import Cancellation
from recall.models.minilm import MiniLM
from recall.models.weights import DEFAULT_FILE, DEFAULT_REPOSITORY, FALLBACK_REPOSITORY, Weights
from tests.support.errors import fails_with
from tests.support.loopback import Response

MODEL = b"GGUF" + bytes(3_000_000)
DEFAULT = {f"{DEFAULT_REPOSITORY}/{DEFAULT_FILE}": MODEL}
_CONFIG = {
    **dict.fromkeys(["num_hidden_layers", "bos_token_id", "eos_token_id", "rope_theta"], 1),
    **dict.fromkeys(["hidden_size", "intermediate_size", "max_position_embeddings"], 32),
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
}
_TENSORS = {
    "model.layers.0.self_attn.q_proj.weight": np.eye(32, dtype=np.float32),
    "model.norm.weight": np.ones(32, np.float32),
}
FALLBACK = {
    f"{FALLBACK_REPOSITORY}/config.json": json.dumps(_CONFIG).encode(),
    f"{FALLBACK_REPOSITORY}/tokenizer.json": b'{"model": {"vocab": {"a": 0, "b": 1}, "merges": ["a b"]}, "added_tokens": []}',
    f"{FALLBACK_REPOSITORY}/tokenizer_config.json": b'{"chat_template": "x"}',
    f"{FALLBACK_REPOSITORY}/model.safetensors": save(_TENSORS),
}


class Person:
    def __init__(self, agrees=True, interrupts_at=None):
        self.heard, self.progress_seen = [], []
        self._agrees, self._interrupts_at = agrees, interrupts_at

    def say(self, message):
        self.heard.append(message)

    def confirm(self, question):
        self.heard.append(question)
        return self._agrees

    def progress(self, label, done, total):
        self.progress_seen.append((label, done, total))
        if self._interrupts_at and label.startswith(self._interrupts_at):
            raise KeyboardInterrupt


@pytest.fixture
def hub(serve):
    def start(files):
        def respond(request):
            path = request.path.partition("?")[0]
            if path.startswith("/api/models/"):
                names = [name.split("/", 2)[2] for name in files]
                return Response([{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names])
            body = files.get(path.lstrip("/").replace("/resolve/main", ""))
            if body is None:
                return Response({}, 403)
            return Response(body, headers={"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": "0" * 40})

        return serve(respond)

    return start


def weights(server, cache, person, wanted=""):
    return Weights(wanted, cache, {"HF_ENDPOINT": server.url}, person)


def test_default_is_announced_agreed_downloaded_and_kept(hub, tmp_path):
    server, person = hub(DEFAULT), Person()
    assert weights(server, tmp_path, person).fetch(Cancellation()).read_bytes() == MODEL
    assert all(part in " ".join(person.heard) for part in ("3 MB", "GEMINI_API_KEY", "often wrong", "now?"))
    assert person.progress_seen[-1] == ("Downloading", len(MODEL), len(MODEL))

    server.requests.clear()
    again = weights(server, tmp_path, person)
    again.fetch(Cancellation())
    assert (again.label, server.requests) == ("Qwen3-4B-GGUF", [])


def test_nothing_is_downloaded_after_a_no(hub, tmp_path):
    server = hub(DEFAULT)
    with fails_with("download_declined"):
        weights(server, tmp_path, Person(agrees=False)).fetch(Cancellation())
    assert {request.method for request in server.requests} == {"HEAD"}


def test_refused_default_is_said_once_and_the_fallback_is_converted_once(hub, tmp_path):
    server, first, second = hub(FALLBACK), Person(), Person()
    path = weights(server, tmp_path, first).fetch(Cancellation())
    assert sum("hub refused" in message for message in first.heard) == 1
    assert {tensor.name for tensor in gguf.GGUFReader(path).tensors} == {"blk.0.attn_q.weight", "output_norm.weight"}
    assert weights(server, tmp_path, second).fetch(Cancellation()) == path
    assert (second.heard, second.progress_seen) == ([], [])
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.parametrize("stage", ["Downloading", "Converting"])
def test_interruption_leaves_nothing_broken(stage, hub, tmp_path):
    server = hub(FALLBACK)
    interrupted = weights(server, tmp_path, Person(interrupts_at=stage))
    with pytest.raises(KeyboardInterrupt):
        interrupted.fetch(Cancellation())
    assert interrupted.on_disk() is None
    assert len(gguf.GGUFReader(weights(server, tmp_path, Person()).fetch(Cancellation())).tensors) == 2


def test_download_that_is_not_a_model_is_not_kept(hub, tmp_path):
    found = weights(hub(dict.fromkeys(DEFAULT, b"<html>Sign in</html>")), tmp_path, Person())
    with fails_with("download_failed", "not a model"):
        found.fetch(Cancellation())
    assert found.on_disk() is None


def test_named_repository_gives_its_usual_quantization(hub, tmp_path):
    server = hub({"me/sql/m-f16.gguf": b"GGUF big", "me/sql/m-Q4_K_M.gguf": b"GGUF small"})
    assert weights(server, tmp_path, Person(), "me/sql").fetch(Cancellation()).read_bytes() == b"GGUF small"


def test_missing_or_damaged_file_is_named(open_recall, sqlite_shop, tmp_path):
    with fails_with("model_not_found", "gone.gguf"):
        open_recall(sqlite_shop, model="local:gone.gguf").ask("How many orders?")
    (tmp_path / "bad.gguf").write_bytes(MODEL[:100])
    with fails_with("model_unavailable", "bad.gguf"):
        open_recall(sqlite_shop, model="local:bad.gguf").ask("How many orders?")


def test_search_model_that_cannot_be_had_is_said_once(hub, tmp_path):
    server, person = hub({}), Person()
    for _ in range(2):
        assert MiniLM(tmp_path, {"HF_ENDPOINT": server.url}, person).embed(["text"]) is None
    assert len(person.heard) == len(server.requests) == 1
