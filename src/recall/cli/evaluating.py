"""`recall eval`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from recall.app.configuration import Configuration, configure
from recall.app.sandbox import sandbox
from recall.app.wiring import Wiring
from recall.cli.output import check_writable, show, show_json, show_table, show_warnings, write_file
from recall.cli.parser import settings_from
from recall.core.errors import RecallError
from recall.core.jsonable import jsonable
from recall.core.notes import topic_key
from recall.core.ports import Model
from recall.core.words import counted
from recall.demo.install import SAMPLES
from recall.evals.golden import Case, read_golden
from recall.evals.reports import Report, Score, as_junit, graded_otherwise, read_baseline, report
from recall.evals.running import Examiner, Graded, Method
from recall.models.choice import choose_model


def evaluate(arguments: Namespace) -> int:
    configuration = configure(settings_from(arguments))
    file = _golden_file(arguments, configuration)
    _check_outputs(arguments, file)
    cases = _cases(file, arguments.category, configuration.settings.encoding)
    baseline = read_baseline(arguments.baseline) if arguments.baseline else None
    if baseline is not None and not any(topic_key(case.question) in baseline for case in cases):
        message = f"{arguments.baseline} has none of these questions, so no regression could be found."
        raise RecallError("bad_file", message, "Give an earlier run of the same file.")
    asked: dict[Method, bool] = {"rows": arguments.rows, "model": arguments.grade or bool(arguments.grader)}
    with sandbox(configuration) as workspace:
        wiring, results = workspace.wiring, []
        wiring.database.refresh()
        grader = _grader(arguments.grader, wiring) if asked["model"] else None
        for result in Examiner(workspace, [method for method in asked if asked[method]], grader).run(cases):
            _show_result(result, is_verbose=arguments.verbose, stderr=arguments.json)
            results.append(result)
        run = report(results, wiring.model.name if wiring.model else None, wiring.source, baseline)
    show_json(run) if arguments.json else _show_report(run)
    if baseline and (regraded := graded_otherwise(results, baseline)):
        show_warnings([f"The baseline graded {counted(regraded, 'question')} by another method."], stderr=True)
    has_regressed = bool(run.comparison and run.comparison.regressions)
    if has_regressed and arguments.out and arguments.out.resolve() == arguments.baseline.resolve():
        advice = "Drop --baseline to accept this one."
        show(f"{arguments.out} was left as it is, or the next run would pass. {advice}", stderr=True)
    elif arguments.out:
        write_file(arguments.out, json.dumps(jsonable(run), indent=2) + "\n")
    if arguments.junit:
        write_file(arguments.junit, as_junit(run))
    if is_too_low := run.summary.passed * 100 < arguments.at_least * run.summary.total:
        show(f"That is below the {arguments.at_least:g}% of --at-least.", "red", stderr=True)
    return 1 if is_too_low or has_regressed else 0


def _golden_file(arguments: Namespace, configuration: Configuration) -> Path:
    sample = SAMPLES.get(str(configuration.settings.db))
    usual = (sample.folder if sample else configuration.root or configuration.here) / "golden.yaml"
    if not (arguments.file or usual.exists()):
        hint = "Name a file of questions with known answers (docs/evals.md), or try `recall eval --db demo`."
        raise RecallError("bad_file", f"There is no {usual}.", hint)
    return arguments.file or usual


def _check_outputs(arguments: Namespace, golden: Path) -> None:
    """Before the run, which may be long and cost money."""
    for path, others in ((arguments.out, [golden]), (arguments.junit, [golden, arguments.out, arguments.baseline])):
        if path and path.resolve() in [other.resolve() for other in others if other]:
            raise RecallError("bad_file", f"{path} would be overwritten.", "Give each output a name of its own.")
        if path:
            check_writable(path)


def _cases(file: Path, wanted: Sequence[str], encoding: str | None) -> Sequence[Case]:
    cases, warnings = read_golden(file, encoding)
    show_warnings(warnings, stderr=True)
    known = {topic_key(case.category): case.category for case in cases}
    if unknown := [name for name in wanted if topic_key(name) not in known]:
        hint = f"The file has: {', '.join(known.values())}."
        raise RecallError("bad_question", f"No question is in the category {unknown[0]!r}.", hint)
    return [case for case in cases if not wanted or topic_key(case.category) in map(topic_key, wanted)]


def _grader(name: str | None, wiring: Wiring) -> Model:
    configured = wiring.configuration
    environment, cache, seconds = configured.environment, configured.cache, configured.settings.model_timeout
    model = choose_model(name, environment, cache, wiring.operator, seconds) if name else wiring.model
    if model is None:
        raise RecallError("bad_settings", "Grading by a model needs one.", "Name it with --grader, or use -r.")
    if not wiring.configuration.settings.send_rows:
        hint = "Use -r, which needs no model."
        raise RecallError("bad_settings", "A grader must see rows, and send_rows is off.", hint)
    if model.small:
        wiring.operator.warn("A small model is a poor grader. Use -r, or name a stronger one with --grader.")
    return model


def _show_result(result: Graded, *, is_verbose: bool, stderr: bool) -> None:
    show(f"{'pass' if result.passed else 'FAIL'}  {result.question}", "" if result.passed else "red", stderr=stderr)
    cost = f"{result.origin or result.status}, {result.tokens:,} tokens, {result.seconds:.2f} s"
    for text in filter(None, [result.reason, *([result.text, result.sql, cost] if is_verbose else [])]):
        show("\n".join(f"      {line}" for line in text.splitlines()), "dim", stderr=stderr)


def _show_report(run: Report) -> None:
    def row(name: str, score: Score) -> list[str]:
        counts = f"{score.passed} of {score.total}", f"{score.accuracy:.0%}", f"{score.tokens // score.total:,}"
        return [name, *counts, f"{score.median_seconds:.2f} s", f"{score.p95_seconds:.2f} s"]

    bands = {
        f"{name} confidence": score for name in ("high", "medium", "low") if (score := run.by_confidence.get(name))
    }
    rows = [row(name, score) for name, score in (*run.by_category.items(), *bands.items(), ("all", run.summary))]
    show()
    show_table([run.model or "no model", "right", "accuracy", "tokens each", "median", "p95"], rows, range(1, 6))
    if compared := run.comparison:
        passed = compared.passed_before + len(compared.fixes) - len(compared.regressions)
        show(
            f"\nOf {compared.compared} in both runs, {compared.passed_before} were right before, and {passed} are now."
        )
        for question in compared.fixes:
            show(f"Fixed: {question}", "green")
        for question in compared.regressions:
            show(f"Regression: {question}", "red")
