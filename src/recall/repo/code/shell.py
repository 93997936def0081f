"""The programs that a shell command would start."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise, takewhile

from recall.core.words import word_set

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*(["']?)(\w+)\1([^\n]*)\n(.*?)(?:^[ \t]*\2[ \t]*$|\Z)""", re.DOTALL | re.M)
_TOKEN = re.compile(
    r"""[ \t]+|\\\n|\#[^\n]*|\d*>[>|]?[ \t]*(?P<target>(?:'[^']*'|"[^"]*"|[^\s;&|()`<>])+)"""
    r"""|\d*[<>]+&?[ \t]*[^\s;&|()`]*|(?P<end>\$\(|[;&|()`\n])"""
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|\$(?!\()|[^\s;&|()`<>$\\])++)""",
    re.DOTALL,
)
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_WRITTEN_FILE = re.compile(r"""(?:>>?|\btee(?: +-a)?) *["']?([^\s"'<>|;&]+)""")
_ASSIGNMENT = re.compile(r"\w+=")
_LEAD_INS = word_set("! { do elif else if then until while")
_WRAPPERS = word_set("command doas env exec nice nohup run sudo time timeout watch xargs")
_RUNNERS = word_set("bundle conda hatch pdm pipenv pixi pnpm poetry uv")
_SHELLS = word_set("bash dash sh zsh")
_EVALUATORS = word_set("eval iex invoke-expression powershell pwsh")
_SEARCHERS = word_set("ack ag awk find findstr gh git grep rg sed select-string")
_ALIASES = {
    **{("npm", alias): "install" for alias in ("add", "i", "in", "ins", "inst")},
    **{(program, "i"): "install" for program in ("bun", "pnpm")},
    **{("npm", alias): "uninstall" for alias in ("r", "remove", "rm", "un")},
    ("npm", "t"): "test",
}
_HERE_STRING = re.compile(r"""@(["'])\n(.*?)\n\1@""", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*+\"""")
_ECHO = re.compile(r"""\b(?:echo|printf)(?: -\w+)? (["'])(.*?)\1 *>>? *["']?([^\s"';&|]+)""", re.DOTALL)
_DEEPEST = 5

Words = Sequence[str]


def simple_commands(script: str, depth: int = 0) -> Iterator[Words]:
    """Each command's words, also as they stand once `sudo`, `python -m`, `sh -c` and their like are taken off.

    Sending output to a file comes as a command of its own, `> FILE`, and so does each bracket of a subshell.
    """
    if depth > _DEEPEST:
        return
    words: list[str] = []
    for token in _TOKEN.finditer(_HEREDOC.sub(r"\3\n", script) + "\n"):
        if word := token["word"]:
            words.append(_plain(word))
            for inner in _SUBSTITUTION.finditer(word) if word.count("'") < 2 or '"' in word else ():
                yield from simple_commands(inner[1] or inner[2] or "", depth + 1)
        elif token["target"]:
            yield [">", _plain(token["target"])]
        elif token["end"]:
            yield from _unwrapped(words, depth)
            yield from [[token["end"][-1]]] if token["end"][-1] in "()" else []
            words = []


def starts_with(words: Words, prefix: Words) -> bool:
    """The prefix's plain words must lead, in order. Its flags may stand anywhere, and short ones may be bundled."""
    if not prefix or not _is_program(words[0], prefix[0]) or ("--help" in words and "--help" not in prefix):
        return False
    wanted = [word for word in prefix[1:] if not word.startswith("-")]
    flags = {flag for word in words[1:] for flag in _flags(word)}
    # A long flag's short form is usually its first letter, as with --force.
    if not all(flag in flags or flag[1:3] in flags for word in prefix[1:] for flag in _flags(word)):
        return False
    for before, word in pairwise(words):
        if wanted and subcommand(words[0], word) == subcommand(words[0], wanted[0]):
            wanted.pop(0)
        elif wanted and not word.startswith("-") and not before.startswith("-"):  # Not a flag's value.
            return False
    return not wanted


def subcommand(program: str, word: str) -> str:
    """`npm i` is `npm install`."""
    return _ALIASES.get((program_name(program), word), word)


def program_name(word: str) -> str:
    """`/usr/bin/pip3.12` is `pip`."""
    return _file_name(word).rstrip("0123456789.")


def here_documents(script: str) -> Iterator[tuple[str, str]]:
    """The line that opens each, and its text."""
    for document in _HEREDOC.finditer(script):
        yield script[script.rfind("\n", 0, document.start()) + 1 : document.start()] + document[3], document[4]


def without_here_documents(script: str) -> str:
    """With as many lines."""
    return _HEREDOC.sub(lambda document: document[3] + "\n" * document[0].count("\n"), script)


def from_powershell(script: str) -> str:
    """The same commands as a POSIX shell would have them, as far as their words go."""
    script = _HERE_STRING.sub(lambda match: shlex.quote(match[2]), script.replace("\r\n", "\n"))
    script = re.sub(r"`(.)", lambda match: {"\n": " ", "n": "\n", '"': "'"}.get(match[1], ""), script, flags=re.DOTALL)
    script = re.sub(rf"{_QUOTED.pattern}|([{{}}])", lambda m: ";" if m[1] else m[0], script.replace("\\", "/"))
    return re.sub(r"(?m)(^|;)[ \t]*\$[\w:]+[ \t]*=", r"\1", script)


def unquoted(script: str) -> str:
    """Without the quoted text of commands that search or describe, since finding a pattern is not using it."""
    return (
        _QUOTED.sub("''", script)
        if any(program_name(words[0]) in _SEARCHERS for words in simple_commands(script))
        else script
    )


def written_files(script: str) -> Iterator[tuple[str, str]]:
    """The path and text of each here-document or echo that goes into a file."""
    yield from ((echo[3], echo[2].replace("\\n", "\n")) for echo in _ECHO.finditer(script))
    for opening, text in here_documents(script):
        if target := _WRITTEN_FILE.search(opening):
            yield target[1], text


def _plain(word: str) -> str:
    return re.sub(r"""\\(.)|["']""", r"\1", word)


def _unwrapped(words: Words, depth: int) -> Iterator[Words]:
    first = next((i for i, word in enumerate(words) if word not in _LEAD_INS and not _ASSIGNMENT.match(word)), None)
    if first is None or depth > _DEEPEST:
        return
    words = [words[first].lstrip("@"), *words[first + 1 :]]
    yield words
    program, rest = _file_name(words[0]), words[1:]
    if program in _WRAPPERS:
        # Which of a wrapper's flags take a value is not known, so each place where the command could begin is tried.
        for index, word in enumerate(rest[:8]):
            if not word.startswith("-") and not word[:1].isdigit():
                yield from _unwrapped(rest[index:], depth + 1)
                if index == 0 or not rest[index - 1].startswith("-"):
                    break
    elif program_name(program) in ("python", "py") and "-m" in (flags := list(takewhile(_flags, rest))):
        yield from _unwrapped(rest[len(flags) :], depth + 1)
    elif program in _RUNNERS and rest[:1] in (["run"], ["exec"]):
        yield from _unwrapped(rest[1:], depth + 1)
    elif program == "cmd":
        yield from simple_commands(" ".join(rest[1:]), depth + 1)
    elif program in _EVALUATORS or (program in _SHELLS and any("-c" in _flags(w) for w in takewhile(_flags, rest))):
        yield from simple_commands(" ".join(dropwhile(_flags, rest)), depth + 1)


def _is_program(word: str, wanted: str) -> bool:
    return _file_name(wanted) in (_file_name(word), program_name(word))


def _file_name(word: str) -> str:
    """In lower case, which is all one to Windows and macOS."""
    return re.sub(r"\.(?:exe|cmd|bat)$", "", word.rpartition("/")[2].lower())


def _flags(word: str) -> list[str]:
    if word.startswith("--"):
        return [word, word.partition("=")[0]]
    return [f"-{letter}" for letter in word[1:]] if word.startswith("-") else []
