"""What several engines' catalogs have in common."""

import hashlib
import re
from pathlib import Path

from recall.core.schema import ColumnKind

# In order: the first pattern found in a declared type decides.
_KINDS: tuple[tuple[str, ColumnKind], ...] = (
    (r"^(?:struct|row|map|array|union|interval|point|range|vector|(?:var)?binary|\w*blob)\b|\]$", "other"),
    (r"^(?:enum|set)\b", "text"),
    (r"bool|^bit(?:\(1\))?$", "boolean"),
    ("date|time", "time"),
    ("int|^year", "integer"),
    ("char|clob|text|string|json|^$", "text"),
    ("real|floa|doub|num|dec|money", "number"),
)


def column_kind(declared: str) -> ColumnKind:
    return next((kind for pattern, kind in _KINDS if re.search(pattern, declared.lower())), "other")


def enum_labels(declared: str) -> tuple[str, ...]:
    labels = re.findall(r"'((?:[^']|'')*)'", declared) if declared.lower().startswith("enum") else []
    return tuple(label.replace("''", "'") for label in labels)


def fingerprint_of(catalog: object) -> str:
    return hashlib.sha256(repr(catalog).encode()).hexdigest()


def file_version(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. Empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
