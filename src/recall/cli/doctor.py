"""`recall doctor`."""

from argparse import Namespace

from recall.app.doctor import run_checks
from recall.cli.opening import open_recall
from recall.cli.output import show, show_json


def doctor(arguments: Namespace) -> int:
    with open_recall(arguments) as recall:
        checks = run_checks(recall.wiring)
    is_healthy = all(check.ok for check in checks)
    if arguments.json:
        show_json({"ok": is_healthy, "checks": checks})
    else:
        for check in checks:
            line = f"{'ok  ' if check.ok else 'FAIL'} {check.name:<9} {check.detail} {check.hint}"
            show(line.rstrip(), "" if check.ok else "red")
    return 0 if is_healthy else 1
