"""Writes a first knowledge folder from a live schema, for people to fill in."""

import json
import re
from pathlib import Path

from recall.core.schema import Schema, Table
from recall.importers.text import bad_file

_STARTERS = {
    "business/rules.yaml": """\
# What your words mean. For example:
#
# metrics:
#   - name: revenue
#     definition: Money from orders that were not cancelled.
#     table: orders
#     formula: sum(total_amount)
#     filters: ["status <> 'cancelled'"]
# rules:
#   - topic: fiscal year
#     rule: The fiscal year starts on 1 February.
metrics: []
rules: []
""",
    "queries/questions.sql": """\
-- Queries that are known to be right. Above each, write a comment line that starts with "question:".
""",
    "docs/overview.md": "# Overview\n",
}


def draft_knowledge(folder: Path, schema: Schema) -> tuple[list[Path], list[Path]]:
    """Returns the files written, and those that were already there. No file is ever overwritten."""
    files = dict(_STARTERS)
    for table in schema.tables:
        stem = re.sub(r"[^\w.-]+", "_", table.sql_name.replace('"', "")).strip(".")[:100] or "table"
        while any(name.lower() == f"tables/{stem}.json".lower() for name in files):
            stem += "_"
        files[f"tables/{stem}.json"] = json.dumps(_describe(table), indent=2, ensure_ascii=False) + "\n"

    kept = [folder / name for name in files if (folder / name).exists()]
    written = [folder / name for name in files if folder / name not in kept]
    try:
        for path in written:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(files[path.relative_to(folder).as_posix()], encoding="utf-8")
    except OSError as error:
        raise bad_file(folder, None, f"it could not be written: {error.strerror}", "Choose another folder.") from error
    return written, kept


def _describe(table: Table) -> dict[str, object]:
    return {
        "table": table.sql_name,
        "description": table.comment,
        "columns": [{"name": c.name, "type": c.type, "description": c.comment} for c in table.columns],
        "joins": [
            " AND ".join(
                f"{table.sql_name}.{own} = {key.table}.{other}"
                for own, other in zip(key.columns, key.references, strict=True)
            )
            for key in table.foreign_keys
        ],
        "quirks": [],
    }
