"""A check is a rule stated so that code can test it. A note has one, or a list of them."""

from collections.abc import Mapping

Check = Mapping[str, str]
Checks = list[Check] | Check


def each_check(checks: Checks | None) -> list[Check]:
    return checks if isinstance(checks, list) else [checks] if checks else []


def table_of(check: Check) -> str:
    """Empty for a check on code."""
    return check.get("table") or check.get("forbid_table", "")


def table_checks(checks: Checks | None) -> list[Check]:
    return list(filter(table_of, each_check(checks)))


def only_warns(check: Check) -> bool:
    return check.get("level") == "warn"
