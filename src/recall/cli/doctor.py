"""`recall doctor`."""

from argparse import Namespace

from recall.app.health import check_health
from recall.cli.opening import open_recall
from recall.cli.output import show, show_json


def doctor(arguments: Namespace) -> int:
    with open_recall(arguments) as recall:
        health = check_health(recall.wiring, thorough=True)
    passed = {name: check.status == "healthy" for name, check in health.checks.items()}
    if arguments.json:
        listed = [{"name": n, "ok": passed[n], "detail": c.detail, "hint": c.hint} for n, c in health.checks.items()]
        show_json({"ok": all(passed.values()), "checks": listed})
    else:
        for name, check in health.checks.items():
            line = f"{'ok  ' if passed[name] else 'FAIL'} {name:<9} {check.detail} {check.hint}"
            show(line.rstrip().replace("\n", "\n" + " " * 17), "" if passed[name] else "red")
    return 0 if health.status == "healthy" else 1
