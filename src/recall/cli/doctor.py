"""`recall doctor`."""

from argparse import Namespace
from contextlib import closing

from recall.app.configuration import configure
from recall.app.doctor import run_checks
from recall.app.wiring import Wiring
from recall.cli.output import show, show_json
from recall.cli.parser import settings_from


def doctor(arguments: Namespace) -> int:
    with closing(Wiring(configure(settings_from(arguments)))) as wiring:
        checks = run_checks(wiring)
    is_healthy = all(check.ok for check in checks)
    if arguments.json:
        show_json({"ok": is_healthy, "checks": checks})
    else:
        for check in checks:
            line = f"{'ok  ' if check.ok else 'FAIL'} {check.name:<9} {check.detail} {check.hint}"
            show(line.rstrip(), "" if check.ok else "red")
    return 0 if is_healthy else 1
