"""The packages that a command or a manifest adds to a project."""

import re
from collections.abc import Iterator

from recall.core.repository import Import
from recall.repo.code.shell import Words, starts_with

# By the suffixes of the files that would import them.
_INSTALLERS = {
    "js jsx ts tsx": "npm install, pnpm add, pnpm install, yarn add, yarn workspace, bun add, bun install, deno add",
    "py": "pip install, uv add, uv pip install, poetry add, pdm add, pipenv install, conda install, pixi add",
    "go": "go get",
    "rs": "cargo add",
    "rb": "gem install, bundle add",
    "php": "composer require",
    "cs": "dotnet add",
}
INSTALLING_PROGRAMS = frozenset(each.split()[0] for listed in _INSTALLERS.values() for each in listed.split(", "))
_NAME = re.compile(r"(?:npm:)?(@?\w[\w./-]*)")
_MANIFESTS = {
    r"package\.json": ("js jsx ts tsx", r'"(@?[\w./-]+)"\s*:\s*"(?:[\d^~<>=*]|latest|workspace:|catalog:)'),
    r"requirements[^/]*\.(?:txt|in)": ("py", r"^([\w.-]+)"),
    r"pyproject\.toml|Pipfile": (
        "py",
        r"""^([\w.-]+) *= *(?:\{|["'][\d^~<>=*])|["']([\w.-]+)(?:\[[^]]*\])? *[<>=~!]"""
        r"""|(?:^\s*|dependencies *= *\[(?:[^]]*,)? *)["']([\w.-]+)(?:\[[^]]*\])?["'](?= *(?:[],]|$))""",
    ),
    r"go\.mod": ("go", r"^\s*(?:require +)?([\w./-]+) +v\d(?!.*// indirect)"),
    r"Cargo\.toml": ("rs", r'^([\w-]+)(?:\.workspace *=| *= *(?:\{|"[\d^~<>=*]))'),
    r"Gemfile": ("rb", r"""^\s*gem[ (]+["']([\w-]+)"""),
}


def installed_packages(words: Words) -> Iterator[tuple[str, list[str]]]:
    """Each name without its version, and the suffixes of the files that could import it."""
    for suffixes, installers in _INSTALLERS.items():
        for installer in map(str.split, installers.split(", ")):
            if starts_with(words, installer) and not any(word.endswith("@none") for word in words):
                named = [word for word in words if not word.startswith("-")][len(installer) :]
                yield from ((name[1], suffixes.split()) for name in map(_NAME.match, named) if name)


def listed_packages(path: str, text: str) -> Iterator[tuple[Import, list[str]]]:
    """Line by line, since a diff shows only part of a manifest."""
    for name, (suffixes, pattern) in _MANIFESTS.items():
        if re.fullmatch(name, path.rpartition("/")[2]):
            for number, line in enumerate(text.split("\n"), 1):
                found = re.finditer(pattern, line[:2000]) if not line.lstrip().startswith("#") else ()
                yield from ((Import(match[match.lastindex or 0], number), suffixes.split()) for match in found)
