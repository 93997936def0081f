"""Getting a local model's weights, from a hub on this machine."""

import hashlib
import json

import gguf
import numpy as np
import pytest
from safetensors.numpy import save

from recall.core.queries import Cancellation
from recall.models.minilm import MiniLM
from recall.models.weights import DEFAULT_REPOSITORY, Weights
from tests.support.errors import fails_with
from tests.support.loopback import Response

MODEL = b"GGUF" + bytes(3_000_000)
SMOLLM2, QWEN = "HuggingFaceTB/SmolLM2-1.7B-Instruct", "Qwen/Qwen3-4B-GGUF"
_CONFIG = {
    **dict.fromkeys(["num_hidden_layers", "bos_token_id", "eos_token_id", "rope_theta"], 1),
    **dict.fromkeys(["hidden_size", "intermediate_size", "max_position_embeddings"], 32),
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
}
_TOKENIZER = {
    "model": {"vocab": {"a": 0, "b": 1}, "merges": ["a b"]},
    "added_tokens": [
        {"id": 3, "content": "<think>", "special": False},
        {"id": 2, "content": "<|end|>", "special": True},
    ],
}
_DESCRIPTIONS = {
    "config.json": json.dumps(_CONFIG).encode(),
    "tokenizer.json": json.dumps(_TOKENIZER).encode(),
    "tokenizer_config.json": b'{"chat_template": "the publisher\'s"}',
}
_FIRST = {"model.embed_tokens.weight": np.ones((80_000, 32), np.float32)}
_SECOND = {
    "model.layers.0.self_attn.q_proj.weight": np.eye(32, dtype=np.float32),
    "model.norm.weight": np.ones(32, np.float32),
}
_SHARDS = {"model-00001-of-00002.safetensors": save(_FIRST), "model-00002-of-00002.safetensors": save(_SECOND)}
DEFAULT = {f"{DEFAULT_REPOSITORY}/{name}": body for name, body in (_DESCRIPTIONS | _SHARDS).items()}
UNSHARDED = {
    f"{SMOLLM2}/{name}": body for name, body in (_DESCRIPTIONS | {"model.safetensors": save(_FIRST | _SECOND)}).items()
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
    server, person = hub(DEFAULT | {f"{DEFAULT_REPOSITORY}/README.md": MODEL}), Person()
    weights(server, tmp_path, person).fetch(Cancellation())
    said = ("download of 10 MB", "13 MB of free disk", "3 MB is kept", "GEMINI_API_KEY", "often wrong", "10 MB now?")
    assert all(part in " ".join(person.heard) for part in said)
    size = sum(map(len, DEFAULT.values()))
    assert ("Downloading", size, size) in person.progress_seen
    assert person.progress_seen[-1] == ("Converting", 3, 3)
    assert not list(tmp_path.rglob("*.safetensors"))

    server.requests.clear()
    again = weights(server, tmp_path, person)
    again.fetch(Cancellation())
    assert (again.label, server.requests) == ("SmolLM3-3B", [])


def test_nothing_is_downloaded_after_a_no(hub, tmp_path):
    server = hub(DEFAULT)
    with fails_with("download_declined"):
        weights(server, tmp_path, Person(agrees=False)).fetch(Cancellation())
    assert {request.method for request in server.requests if "/resolve/" in request.path} == {"HEAD"}


@pytest.mark.parametrize(
    ("files", "wanted", "architecture", "quantization", "template"),
    [(DEFAULT, "", "smollm3", "Q4_0", "/no_think"), (UNSHARDED, SMOLLM2, "llama", "Q8_0", "the publisher's")],
    ids=["SmolLM3", "SmolLM2"],
)
def test_each_family_is_converted_in_its_own_way(files, wanted, architecture, quantization, template, hub, tmp_path):
    model = gguf.GGUFReader(weights(hub(files), tmp_path, Person(), wanted).fetch(Cancellation()))
    kinds = {tensor.name: tensor.tensor_type.name for tensor in model.tensors}
    assert kinds == {"token_embd.weight": "Q8_0", "blk.0.attn_q.weight": quantization, "output_norm.weight": "F32"}
    assert model.fields["general.architecture"].contents() == architecture
    assert template in model.fields["tokenizer.chat_template"].contents()
    assert model.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "<|end|>", "<think>"]
    assert model.fields["tokenizer.ggml.token_type"].contents()[2:] == [
        gguf.TokenType.CONTROL,
        gguf.TokenType.USER_DEFINED,
    ]


def test_earlier_default_on_disk_stays_in_use_until_the_default_is_there(hub, tmp_path):
    server = hub({})
    (tmp_path / "models").mkdir()
    for repository in (SMOLLM2, QWEN, DEFAULT_REPOSITORY):
        file = tmp_path / "models" / f"{repository.replace('/', '--')}.gguf"
        file.write_bytes(b"GGUF")
        assert weights(server, tmp_path, Person()).fetch(Cancellation()) == file
    assert server.requests == []


def test_model_of_another_family_is_not_downloaded(hub, tmp_path):
    server = hub({name.replace(SMOLLM2, "me/other"): body for name, body in UNSHARDED.items()})
    with fails_with("model_not_found", "no single-file GGUF"):
        weights(server, tmp_path, Person(), "me/other").fetch(Cancellation())


@pytest.mark.parametrize("stage", ["Downloading", "Converting"])
def test_interruption_leaves_nothing_broken(stage, hub, tmp_path):
    server = hub(DEFAULT)
    interrupted = weights(server, tmp_path, Person(interrupts_at=stage))
    with pytest.raises(KeyboardInterrupt):
        interrupted.fetch(Cancellation())
    assert interrupted.on_disk() is None
    assert len(gguf.GGUFReader(weights(server, tmp_path, Person()).fetch(Cancellation())).tensors) == 3


@pytest.mark.parametrize(
    ("names", "wanted", "said"), [(DEFAULT, "", "could not be converted"), (["me/sql/m.gguf"], "me/sql", "not a model")]
)
def test_download_that_is_not_a_model_is_not_kept(names, wanted, said, hub, tmp_path):
    found = weights(hub(dict.fromkeys(names, b"<html>Sign in</html>")), tmp_path, Person(), wanted)
    with fails_with("download_failed", said):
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
