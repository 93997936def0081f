"""The modules that source text imports. It reads fragments and half-written files too, so it uses no real parser."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from recall.core.repository import Import

_PYTHON_NOISE = r"""\#[^\n]*|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}"""
_C_NOISE = r"//[^\n]*|/\*.*?\*/"
_STRING = r"""(?P<string>"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_NAMES = r"(?:[\w.]+(?:[ \t]+as[ \t]+\w+)?(?:[ \t]*,[ \t]*)?)+"
_PYTHON_STATEMENT = (
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(?P<package>[\w.]+)[ \t]+import\b[ \t]*(?P<members>\([^)]{0,5000}\)|[^\n;]*)"
    rf"|import[ \t]+(?P<modules>{_NAMES}))"
)
_QUOTED = r"""["'`](?P<module>[^"'`\s]{1,200})["'`]"""
_SCRIPT = rf"\b(?:from|import|require)\s*\(?\s*{_QUOTED}"
_DOTTED = r"^[ \t]*import[ \t]+(?:static[ \t]+)?(?P<module>\w[\w.]*)"
_INCLUDE = r"""^[ \t]*\#[ \t]*include[ \t]*[<"](?P<module>[^>"\n]+)"""
_PATTERNS = {
    "python": rf"\b(?:__import__|import_module)\(\s*{_QUOTED}",
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "go": rf"^[ \t]*(?:import[ \t]+\(?)?(?:[\w.]+[ \t]+)?(?<!return ){_QUOTED}\)?[ \t]*$",
    "rust": r"^[ \t]*(?:pub(?:\(\w+\))?[ \t]+)?(?:use|extern crate)[ \t]+(?:::)?(?P<module>\w+(?:::\w+)*)",
    "ruby": rf"^[ \t]*require[ \t(]+{_QUOTED}",
    "php": r"^[ \t]*use[ \t]+\\?(?P<module>[\w\\]+)",
    "csharp": r"^[ \t]*(?:global[ \t]+)?using[ \t]+(?:static[ \t]+)?(?:\w+[ \t]*=[ \t]*)?(?P<module>[\w.]+);",
    **dict.fromkeys(("java", "kotlin", "scala", "swift"), _DOTTED),
    **dict.fromkeys(("c", "cpp"), _INCLUDE),
}


@lru_cache(maxsize=1)  # Each check asks about the same text in turn.
def find_imports(text: str, language: str, *, is_whole: bool = True) -> list[Import]:
    """In a fragment, which may begin inside a long string, only line comments are passed over."""
    if language not in _PATTERNS:
        return []
    noise = _PYTHON_NOISE if language in ("python", "ruby") else _C_NOISE
    noise = noise if is_whole else noise.partition("|")[0]
    # Strings are matched first only to be kept, so that a URL's // does not start a comment.
    code = re.sub(f"{noise}|{_STRING}", lambda m: m["string"] or _blank(m[0]), text, flags=re.DOTALL)
    bare = re.sub(_STRING, lambda match: _blank(match[0]), code)
    found = [
        (match.start("module"), match["module"])
        for match in re.finditer(_PATTERNS[language], code, re.MULTILINE)
        if language == "go" or bare[match.start()] == code[match.start()]
    ]
    if language == "python":
        found += _python_statements(bare.replace("\\\n", "  "))
    line_ends = [match.start() for match in re.finditer("\n", text)]
    return [Import(module, bisect_right(line_ends, place - 1) + 1) for place, module in sorted(found)]


def is_within(module: str, forbidden: str, language: str = "") -> bool:
    """`requests.adapters` is within `requests`, and `requests_cache` is not."""
    module, forbidden = module.removeprefix("node:").lower(), forbidden.removeprefix("node:").lower()
    if language == "go" and "." not in forbidden.partition("/")[0]:
        return module == forbidden  # In the standard library, log/slog is no part of log.
    if not re.search("[/.@]", forbidden):  # A package is often named with hyphens and imported with underscores.
        module, forbidden = module.replace("-", "_"), forbidden.replace("-", "_")
    separators = "/" if language in ("javascript", "typescript") else "./:\\"
    return module == forbidden or (module.startswith(forbidden) and module[len(forbidden)] in separators)


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _python_statements(code: str) -> Iterator[tuple[int, str]]:
    for match in re.finditer(_PYTHON_STATEMENT, code, re.MULTILINE):
        group, package = ("members", match["package"]) if match["package"] else ("modules", "")
        if package:
            yield match.start("package"), package
        for name in re.finditer(r"([\w.]+)(?:\s+as\s+\w+)?", match[group]):
            yield match.start(group) + name.start(), f"{package}.{name[1]}" if package else name[1]
