"""Text that stays text inside a Mermaid diagram."""

import re

from recall.core.words import clipped

# Mermaid reads #59; as a character, and gives most punctuation some meaning of its own.
_UNSAFE = re.compile(r"[^\w .,/()+?!'-]")


def label(text: str, longest: int = 60) -> str:
    """In quotes, on one line."""
    flat = clipped(" ".join(text.split()) or "(empty)", longest)
    escaped = _UNSAFE.sub(lambda match: f"#{ord(match[0])};" if match[0].isascii() else match[0], flat)
    # The lexer takes "direction TB" for a statement wherever on a line it stands.
    return '"' + re.sub(r"(?i)(?<=direction) ", "#32;", escaped) + '"'
