"""Recall's, mem0's and Vanna's memories behind one small interface. Each is imported in its own environment.

All three get the same MiniLM file, no language model, and no telemetry.
"""

import asyncio
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

PEERS = Path(os.environ.get("PEERS", Path(__file__).parent.parent / ".tools/peers"))
RESULTS = 5


def in_environment(system, script, *arguments):
    """What the script prints as JSON, when it is run where that system is installed."""
    from recall.app.configuration import configure
    from recall.app.operator import TerminalOperator
    from recall.models.minilm import MiniLM

    configuration = configure({})
    MiniLM(configuration.cache, configuration.environment, TerminalOperator()).embed(["Download it."])
    model = configuration.cache / "models" / MiniLM.name.replace("/", "--")
    python = sys.executable if system == "Recall" else PEERS / "memories/bin/python"
    quiet = {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "MINILM": str(model)}
    command = [python, script, system, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | quiet).splitlines()[-1])


@cache
def _minilm():
    import onnxruntime
    from tokenizers import Tokenizer

    folder, options = Path(os.environ["MINILM"]), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    described = json.loads((folder / "tokenizer.json").read_text()) | {"padding": None}
    tokenizer = Tokenizer.from_str(json.dumps(described))
    session = onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx", options)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, session


def embed(text):
    import numpy as np

    tokenizer, session = _minilm()
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return (mean / np.linalg.norm(mean)).tolist()


class Peer:
    """A peer has no files of knowledge. Its import adds whatever it does not already hold word for word."""

    def load(self, rules, queries):
        held = self.everything()
        for rule in (rule for rule in rules if rule["rule"] not in held):
            self.add(rule)
        for question, sql in (pair for pair in queries if not any(pair[1] in text for text in held)):
            self.add_query(question, sql)


class Mem0(Peer):
    def __init__(self, folder, database=None):
        os.environ["MEM0_DIR"] = str(folder)
        from mem0 import Memory

        unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"}}
        store = {
            "provider": "qdrant",
            "config": {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384},
        }
        config = {"llm": unused, "embedder": unused, "vector_store": store, "history_db_path": f"{folder}/history.db"}
        self._memory = Memory.from_config(config)
        self._memory.embedding_model.embed = lambda text, *_, **__: embed(text)

    def everything(self):
        held = (self._memory.get_all(filters={"user_id": user}, top_k=10_000) for user in ("rules", "queries"))
        return {each["memory"]: each["id"] for found in held for each in found["results"]}

    def add(self, rule):
        self._memory.add(rule["rule"], user_id="rules", infer=False)

    def add_query(self, question, sql):
        self._memory.add(f"{question} {sql}", user_id="queries", infer=False)

    def correct(self, old, new):
        self._memory.update(self.everything()[old["rule"]], new["rule"])

    def rules_for(self, text, user="rules"):
        return [
            each["memory"] for each in self._memory.search(text, filters={"user_id": user}, top_k=RESULTS)["results"]
        ]

    def queries_for(self, question):
        return self.rules_for(question, "queries")

    def close(self):
        self._memory.vector_store.client.close()
        self._memory.close()


class Vanna(Peer):
    def __init__(self, folder, database=None):
        from chromadb import EmbeddingFunction
        from vanna.integrations.chromadb import ChromaAgentMemory

        class Local(EmbeddingFunction):
            def __init__(self):
                pass

            def __call__(self, input):
                return [embed(text) for text in input]

        self._memory = ChromaAgentMemory(str(folder), embedding_function=Local())
        # On reopening, Vanna leaves the embedder to Chroma, which would download its own.
        self._memory._collection = self._memory._get_client().get_or_create_collection(
            self._memory.collection_name, embedding_function=Local()
        )

    def everything(self):
        texts = asyncio.run(self._memory.get_recent_text_memories(None, limit=10_000))
        uses = asyncio.run(self._memory.get_recent_memories(None, limit=10_000))
        return {each.content: each.memory_id for each in texts} | {each.args["sql"]: each.memory_id for each in uses}

    def add(self, rule):
        asyncio.run(self._memory.save_text_memory(rule["rule"], None))

    def add_query(self, question, sql):
        asyncio.run(self._memory.save_tool_usage(question, "run_sql", {"sql": sql}, None))

    def correct(self, old, new):
        asyncio.run(self._memory.delete_text_memory(None, self.everything()[old["rule"]]))
        self.add(new)

    def rules_for(self, text):
        # Its default threshold of 0.7 finds next to nothing with this embedder.
        found = self._memory.search_text_memories(text, None, limit=RESULTS, similarity_threshold=0)
        return [each.memory.content for each in asyncio.run(found)]

    def queries_for(self, question):
        found = self._memory.search_similar_usage(question, None, limit=RESULTS)
        return [each.memory.args["sql"] for each in asyncio.run(found)]

    def close(self):
        self._memory._get_client().clear_system_cache()


class Recall:
    def __init__(self, folder, database=None):
        import recall

        self._recall, self._folder = (
            recall.Recall(database, model="none", home=Path(folder, "home")),
            Path(folder, "files"),
        )

    def load(self, rules, queries):
        taught = [{"question": question, "sql": sql} for question, sql in queries]
        for name, content in {"business": {"rules": rules}, "queries": taught}.items():
            (self._folder / name).mkdir(parents=True, exist_ok=True)
            (self._folder / name / "all.json").write_text(json.dumps(content))
        self._recall.load(self._folder)

    def everything(self):
        return {note.text: note.id for note in self._recall.memory.list()}

    def add(self, rule):
        self._recall.memory.remember(rule["topic"], rule["rule"], scope=rule.get("scope"))

    def correct(self, old, new):
        self._recall.memory.correct(new["topic"], new["rule"], supersedes=self.everything()[old["rule"]])

    def rules_for(self, text):
        return [note.text for note in self._recall.memory.search(text, limit=RESULTS)]

    def queries_for(self, question):
        shown = [note.sql for note in self._recall.context(question).notes]
        return list(filter(None, [self._recall.ask(question).sql, *shown]))

    def close(self):
        self._recall.close()


SYSTEMS = {"Recall": Recall, "mem0": Mem0, "Vanna": Vanna}
