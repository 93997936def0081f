"""Asks a real model, through Recall and with a plain prompt, for the accuracy benchmarks."""

import argparse
import json
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from tempfile import TemporaryDirectory

from recall import Recall, RecallError
from recall.core.answers import confidence_band
from recall.core.chat import Message, Prompt
from recall.prompts.replies import read_draft

LOCAL = "local:HuggingFaceTB/SmolLM3-3B"
_FATAL = ("model_auth", "model_not_found", "model_unavailable", "model_rate_limited", "download_failed")


@dataclass
class Try:
    question: str
    sql: str | None
    seconds: float
    tokens: int
    status: str = "answered"
    origin: str | None = None
    confidence: float | None = None
    verdict: str = ""
    """`right`, `wrong`, `failed` or `declined`."""


def options(description, questions):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=LOCAL, help="any value of the model setting, such as gemini")
    parser.add_argument("--questions", type=int, default=questions)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=argparse.FileType("w"), help="write each try to this file, as JSON lines")
    return parser


@contextmanager
def opened(database, model, **settings):
    """With an empty memory. The cache is off, so that no question is answered from another's query."""
    with TemporaryDirectory() as home, Recall(database, model=model, home=home, cache=False, **settings) as recall:
        yield recall


def through_recall(recall, question):
    started, spent = time.perf_counter(), []
    recall._wiring.observers[:] = [lambda run: spent.append(run.usage.prompt_tokens + run.usage.completion_tokens)]
    try:
        answer = recall.ask(question)
    except RecallError as error:
        if error.code in _FATAL:
            raise
        return Try(question, None, time.perf_counter() - started, sum(spent), "failed")
    finally:
        store = recall._wiring.store  # Nothing is carried to the next question.
        store.delete([note.id for note in store.notes(None, kinds=["learning"])])
    seconds = time.perf_counter() - started
    return Try(question, answer.sql, seconds, sum(spent), answer.status, answer.origin, answer.confidence)


def with_a_plain_prompt(recall, question, instructions=""):
    """The whole schema with its keys, then the question. It has the same engine, prefix cache and reply parser."""
    schema, model = recall.schema(), recall._wiring.model
    system = f"Write one {schema.sql_dialect.title} query that answers the question.\n"
    system += "\n".join(map(_definition, schema.tables))
    prompt = Prompt(system, (Message("user", f"{instructions}\n{question}".strip()),), "```sql\nSELECT" * model.small)
    started = time.perf_counter()
    reply = recall._bridge.call(model.reply(prompt))
    seconds, tokens = time.perf_counter() - started, reply.usage.prompt_tokens + reply.usage.completion_tokens
    try:
        draft = read_draft(reply)
    except RecallError:
        return Try(question, None, seconds, tokens, "failed")
    is_query = draft.kind == "sql"
    return Try(question, draft.text if is_query else None, seconds, tokens, "answered" if is_query else draft.kind)


def _definition(table):
    parts = [f"{column.sql_name} {column.type}" for column in table.columns]
    parts += [f"PRIMARY KEY ({', '.join(table.primary_key)})"] if table.primary_key else []
    parts += [
        f"FOREIGN KEY ({', '.join(key.columns)}) REFERENCES {key.table}({', '.join(key.references)})"
        for key in table.foreign_keys
        if not key.is_inferred
    ]
    return f"CREATE TABLE {table.sql_name} ({', '.join(parts)});"


def graded(attempt, is_right, log=None, **labels):
    """`is_right` takes SQL, and gives None if it does not run."""
    right = is_right(attempt.sql) if attempt.sql else None
    is_declined = attempt.status in ("unanswerable", "clarify")
    attempt.verdict = "declined" if is_declined else "failed" if right is None else "right" if right else "wrong"
    if log:
        print(json.dumps(labels | asdict(attempt)), file=log, flush=True)
    return attempt


def right_in(tries):
    return sum(each.verdict == "right" for each in tries)


def summary(tries):
    others = ", ".join(
        f"{count} {name}" for name, count in Counter(t.verdict for t in tries).items() if name != "right"
    )
    seconds, tokens = (sum(getattr(each, name) for each in tries) / len(tries) for name in ("seconds", "tokens"))
    cost = f"{seconds:.1f} s and {tokens:.0f} tokens a question"
    return f"{right_in(tries)} of {len(tries)} right ({others or 'all'}); {cost}"


def by_confidence(tries):
    bands = {name: [] for name in ("high", "medium", "low")}
    for each in (each for each in tries if each.sql):
        bands[confidence_band(each.confidence)].append(each)
    return "By confidence: " + ", ".join(f"{name} {right_in(own)} of {len(own)}" for name, own in bands.items())
