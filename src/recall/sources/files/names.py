"""Names for columns and tables."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from recall.sources.files.options import COMPRESSED

_DEFAULT_SHEET = re.compile(r"(?:sheet|tabelle|feuil|hoja|foglio|blad|planilha) ?\d*", re.IGNORECASE)
_KEY_WORDS = ("id", "no", "nr", "num", "number", "code", "key", "ref", "sku")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def names_from(headers: Sequence[str], blank: str) -> list[str]:
    """As SQL likes them, and the same however the header was spaced or capitalised."""
    names: dict[str, None] = {}
    for number, header in enumerate(headers, 1):
        plain = _plain(header)[:100] or f"{blank}{number}"
        name, repeat = plain, 1
        while name in names:
            name = f"{plain}_{(repeat := repeat + 1)}"
        names[name] = None
    return list(names)


def _plain(header: str) -> str:
    """Only Latin letters lose their accents. In other scripts a mark may be a vowel, or make another letter."""
    spoken = "".join(map(_decomposed, header.replace("%", " percent ").replace("#", " number ")))
    letters = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", spoken.lower().replace("ß", "ss")))
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split())


def _decomposed(character: str) -> str:
    """Thai's vowel AM, for one, would fall into two characters that nobody types and that never join again."""
    is_own_letter = unicodedata.category(character) == "Lo" and "<compat>" in unicodedata.decomposition(character)
    return character if is_own_letter else unicodedata.normalize("NFKD", character)


def table_names(tables: Sequence[tuple[Path, str]]) -> list[str]:
    """For each file and sheet, after the sheet or else the file.

    Of those that would share a name, the one nearest the top keeps it, so that filing a copy away renames nothing.
    """
    sheets = Counter(file for file, _ in tables)
    names = [
        _stem(file) if not sheet or (sheets[file] == 1 and _DEFAULT_SHEET.fullmatch(sheet)) else sheet
        for file, sheet in tables
    ]
    rivals: dict[str, list[Path]] = defaultdict(list)
    for name, (file, _) in zip(names, tables, strict=True):
        rivals[_plain(name)].append(file)
    apart = [_apart(name, file, rivals[_plain(name)]) for name, (file, _) in zip(names, tables, strict=True)]
    return names_from(apart, "table")


def _stem(file: Path) -> str:
    return Path(file.stem).stem if file.suffix.lower() == COMPRESSED else file.stem


def _apart(name: str, file: Path, rivals: Sequence[Path]) -> str:
    as_high = [other for other in rivals if len(other.parts) <= len(file.parts)]
    if len(as_high) == 1:
        return name
    are_side_by_side = all(other.parent == file.parent for other in as_high)
    if name == _stem(file):
        return f"{name} {file.suffix}" if are_side_by_side else f"{file.parent.name} {name}"
    has_namesake = any(other.stem == file.stem and other.parent != file.parent for other in as_high)
    return f"{file.parent.name} {file.stem} {name}" if has_namesake else f"{file.stem} {name}"


def is_key_name(header: str) -> bool:
    """Whether its last word says that the column's numbers name things, and count nothing."""
    return (last := _plain(header).rpartition("_")[2]) in _KEY_WORDS or last.endswith(("编号", "番号", "nummer"))
