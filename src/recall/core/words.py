"""Words of questions and of names, reduced so that they can be compared."""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+|\d+")
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, and Korean joins particles to its words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_LONGEST_UNSPACED = 20
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = word_set(
    """a about all an and any are as at be been by can could did do does each for from get give had has have how i
    in into is it its list many me much my of on or our please s show tell than that the their them there these they
    this those to us was we were what when where which who whose will with would you your"""
)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def phrases(text: str, longest: int = 8) -> frozenset[str]:
    """Every run of its words. Where words are not spaced, any run of two or more characters may be one."""
    said = words(text)
    spaced = (" ".join(said[start : start + n]) for start in range(len(said)) for n in range(1, longest + 1))
    pieces = {piece for length in range(2, _LONGEST_UNSPACED) for piece in _pieces(text, length)}
    return frozenset((*spaced, *(" ".join(words(piece)) for piece in pieces)))


def _pieces(text: str, length: int) -> list[str]:
    runs = [] if text.isascii() else _UNSPACED.findall(unicodedata.normalize("NFKC", text))
    return [run[start : start + length] for run in runs for start in range(len(run) - length + 1)]


def name_words(name: str) -> list[str]:
    """Split `snake_case` and `CamelCase` alike."""
    return words(_CASE_CHANGE.sub(" ", name))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    import Stemmer

    # A stemmer holds state, so threads cannot share one.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


@lru_cache(maxsize=20_000)
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(stem(word) for word in {*words(text), *name_words(text)} if word not in STOP_WORDS)


def search_terms(text: str) -> frozenset[str]:
    """Its terms, with each pair of neighbouring characters standing in for words that are not spaced."""
    if text.isascii():
        return terms(text)
    lone = (run for run in _UNSPACED.findall(text) if len(run) == 1)
    return terms(_UNSPACED.sub(" ", text)) | {*_pieces(text, 2), *lone}


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
