"""`recall ask --out`."""

from pathlib import Path

from recall.agent.answer.analyzer import ResultAnalyzer
from recall.app.choosing import database_of
from recall.app.wiring import Wiring
from recall.cli.output import show, write_file
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.insight import exports

_FORMATS = (".png", ".svg", ".csv", ".html")


def check_format(path: Path) -> None:
    """Before the question is asked, so that no answer is wasted."""
    if path.suffix.lower() not in _FORMATS:
        raise RecallError("bad_file", f"{path} has no known format.", f"End its name with {', '.join(_FORMATS)}.")


def save(answer: Answer, path: Path, wiring: Wiring) -> None:
    """A second chart or result goes to NAME-2, and so on."""
    contents = _rendered(answer, path.suffix.lower(), wiring)
    if not contents:
        raise RecallError("unsuitable_rows", f"The answer has nothing to put in {path}.", "Save it as .html.")
    for number, content in enumerate(contents, 1):
        write_file(target := path if number == 1 else path.with_stem(f"{path.stem}-{number}"), content)
        show(f"Wrote {target}.", stderr=True)


def _rendered(answer: Answer, suffix: str, wiring: Wiring) -> list[bytes]:
    if suffix == ".html":
        return [exports.as_page(answer)]
    if suffix == ".csv":
        return [exports.as_csv(result) for result in answer.results]
    charts = answer.charts or [
        ResultAnalyzer.of(each, answer.question, database_of(each, wiring)).chart("auto") for each in answer.results
    ]
    return [(exports.as_png if suffix == ".png" else exports.as_svg)(chart) for chart in charts]
