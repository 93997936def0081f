"""What a source file defines, without its bodies."""

import ast
import re
import warnings
from collections.abc import Iterator

_MOST_SYMBOLS = 80
_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async|data) +)*"
)
_DEFINITION = re.compile(
    rf"^[ \t]{{0,8}}{_MODIFIERS}(?:class|def|enum|fn|fun|func(?: \([^)\n]*\))?|function\*?|interface|module|object"
    r"|record|struct|trait|type) +(\w+)"
    r"|^export +(?:const|let) +(\w+)|^const +(\w+) *= *(?:async *)?\("
    r"|^[ \t]{0,8}(?:public|private|protected) +(?:[\w<>\[\],?]+ +){1,4}(\w+) *\("
    r"|^(?:[\w:<>]+[ *&]+){1,4}(\w+)\([^;\n]*$"
    r"|^(?i:CREATE +(?:OR REPLACE +)?(?:TABLE|VIEW|FUNCTION) +(?:IF NOT EXISTS +)?)([\w.]+)",
    re.MULTILINE,
)


def outline(text: str, language: str) -> tuple[str, list[str]]:
    """The first line of the file's own description, if it has one, and the names that it defines."""
    if language == "python" and (module := _parsed(text)):
        summary = (ast.get_docstring(module) or "").partition("\n")[0]
        return summary, list(_python_symbols(module))[:_MOST_SYMBOLS]
    names = (name for match in _DEFINITION.finditer(text) for name in match.groups() if name)
    return "", list(dict.fromkeys(names))[:_MOST_SYMBOLS]


def _parsed(text: str) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _python_symbols(parent: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[str]:
    for node in parent.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and not node.name.startswith("__"):
            yield prefix + node.name
            if isinstance(node, ast.ClassDef):
                yield from _python_symbols(node, f"{prefix}{node.name}.")
