"""Ask a database a question in plain language and get a checked answer."""

from typing import TYPE_CHECKING, Any

from recall.core.errors import RecallError

if TYPE_CHECKING:
    from recall.app.recall import Recall

__all__ = ["Recall", "RecallError"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `recall --help` pays for none of it.
    if name == "Recall":
        from recall.app.recall import Recall

        return Recall
    raise AttributeError(f"module 'recall' has no attribute {name!r}")
