"""What a shell command would do to a project, as far as its words show: files changed, and commits made."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise

from recall.core.words import word_set
from recall.repo.code.shell import Words, here_documents, program_name, simple_commands, starts_with

_CHANGE_FOLDER = word_set("cd pushd set-location")
_CHANGE_ALL_NAMED = word_set("> del move-item mv remove-item rename-item rm tee touch truncate unlink")
_CHANGE_LAST_NAMED = word_set("copy-item cp ln rsync")
_WRITING_CMDLETS = word_set("add-content clear-content new-item out-file set-content tee-object")


def commands_in(script: str, folder: str) -> Iterator[tuple[str, Words]]:
    """Each command, with the folder that it runs in."""
    outer = []
    for words in simple_commands(script):
        if words[0] in ("(", "pushd"):
            outer.append(folder)
        if program_name(words[0]) in _CHANGE_FOLDER:
            folder = joined(folder, next(iter(_operands(words)), "~"))
        elif words[0] in (")", "popd") and outer:
            folder = outer.pop()
        yield folder, words


def joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join("" if path.startswith(("~", "$")) else folder, path))


def changed_files(words: Words) -> Words:
    program, named = program_name(words[0]), _operands(words)
    if program == "git" and named[:1] in (["mv"], ["rm"]):
        return named[1:]
    if program == "find" and "-delete" in words:
        return named[:1]
    if program in ("sed", "gsed", "perl"):
        short = "".join(word[1:] for word in words if word.startswith("-") and not word.startswith("--"))
        is_in_place = "i" in short or any(word.startswith("--in-place") for word in words)
        return [name for name in named if name][1:] if is_in_place else []
    if program in _WRITING_CMDLETS:
        return _parameter(words, "-path", "-literalpath", "-filepath") or _positional(words)[:1]
    return named if program in _CHANGE_ALL_NAMED else named[-1:] if program in _CHANGE_LAST_NAMED else []


def cmdlet_writes(script: str) -> Iterator[tuple[str, str]]:
    """The path and text of what PowerShell's Set-Content and its like are given, as a value or through a pipe."""
    for before, words in pairwise([[""], *simple_commands(script)]):
        if program_name(words[0]) in _WRITING_CMDLETS:
            for path in changed_files(words):
                given = _parameter(words, "-value") or [word for word in _positional(words) if word != path]
                yield path, (given or before)[-1]


def commit_messages(script: str) -> Iterator[str]:
    commits = [words for words in simple_commands(script) if starts_with(words, ["git", "commit"])]
    for words in commits:
        given = (word for flag, word in pairwise(words) if _takes_message(flag))
        attached = (word.partition("=")[2] for word in words if word.startswith(("--message=", "--trailer=")))
        yield "\n\n".join([*given, *attached, *(word[2:] for word in words if word.startswith("-m"))]).strip()
    yield from (text for opening, text in here_documents(script) if commits and "commit" in opening)


def _takes_message(flag: str) -> bool:
    return flag in ("--message", "--trailer") or (flag[:1] == "-" and flag[1:].isalpha() and flag.endswith("m"))


def _operands(words: Words) -> list[str]:
    return [word for word in words[1:] if not word.startswith("-")]


def _parameter(words: Words, *names: str) -> list[str]:
    return [word for flag, word in pairwise(words) if flag.lower() in names]


def _positional(words: Words) -> list[str]:
    valued = ("-encoding", "-itemtype", "-value")
    return [word for flag, word in pairwise(words) if not word.startswith("-") and flag.lower() not in valued]
