"""The server's log: one JSON object a line, with the id of the request that it is about."""

import json
import logging
import sys
from datetime import UTC, datetime

from recall.telemetry.runs import REQUEST, Run

_LOG = logging.getLogger("recall")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if request := REQUEST.get():
            entry |= {"request_id": request.id, "key": request.who, "tenant": request.tenant}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        entry |= getattr(record, "fields", {})
        return json.dumps({name: value for name, value in entry.items() if value not in ("", None)})


def log_as_json(level: str | None) -> None:
    """Someone at a terminal hears only of trouble. Other libraries' debug lines hold prompts, and stay off."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _LOG.setLevel((level or ("warning" if sys.stderr.isatty() else "info")).upper())


def log(message: str, **fields: object) -> None:
    _LOG.info(message, extra={"fields": fields})


def log_question(run: Run) -> None:
    for _, step in run.ended_steps():
        _LOG.debug("step", extra={"fields": {"step": step.phase, "state": step.state, "seconds": step.duration}})
    log(
        "question",
        status=run.status,
        origin=run.answer and run.answer.origin,
        error=run.error,
        seconds=round(run.seconds, 3),
        prompt_tokens=run.usage.prompt_tokens,
        completion_tokens=run.usage.completion_tokens,
    )
