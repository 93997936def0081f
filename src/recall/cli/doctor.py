"""`recall doctor`."""

from argparse import Namespace

from recall.app.health import check_health
from recall.cli.opening import open_recall
from recall.cli.output import show, show_json


def doctor(arguments: Namespace) -> int:
    with open_recall(arguments) as recall:
        health = check_health(recall.wiring, thorough=True)
    checks = [
        {"name": name, "ok": check.status == "healthy", "detail": check.detail, "hint": check.hint}
        for name, check in health.checks.items()
    ]
    if arguments.json:
        show_json({"ok": health.status == "healthy", "checks": checks})
    else:
        for check in checks:
            line = "{} {name:<9} {detail} {hint}".format("ok  " if check["ok"] else "FAIL", **check)
            show(line.rstrip(), "" if check["ok"] else "red")
    return 0 if health.status == "healthy" else 1
