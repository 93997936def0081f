"""Which language a file is in."""

import re

_SUFFIXES = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs vue svelte",
    "typescript": "ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala",
    "swift": "swift",
    "csharp": "cs",
    "ruby": "rb rake",
    "php": "php",
    "c": "c h",
    "cpp": "cc cpp cxx hpp hh",
    "sql": "sql",
    "shell": "sh bash zsh mk ps1",
    "yaml": "yml yaml",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SCRIPT_NAMES = re.compile(r"(?:gnu)?makefile|justfile|(?:.+\.)?(?:docker|container)file(?:\..+)?")
LANGUAGES = frozenset(_SUFFIXES)


def language_of(path: str, text: str = "") -> str:
    """Empty for prose, data and whatever else is not known."""
    name = path.rpartition("/")[2].lower()
    if _SCRIPT_NAMES.fullmatch(name):
        return "shell"
    if "." in name:
        return _BY_SUFFIX.get(name.rpartition(".")[2], "")
    first_line = text[:100].partition("\n")[0] if text.startswith("#!") else ""
    return "python" if "python" in first_line else "shell" if first_line.rstrip().endswith("sh") else ""
