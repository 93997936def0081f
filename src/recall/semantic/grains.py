"""The period that an expression rounds a time to, or the part that it takes from one."""

from collections.abc import Mapping

from sqlglot import exp

from recall.core.metrics import GRAINS, Grain

# The finest code in a pattern decides.
_CODES: Mapping[Grain, tuple[str, ...]] = {
    "hour": ("%H", "%I"),
    "day": ("%d", "%e", "%j", "%w", "%u", "%a", "%A", "%F"),
    "week": ("%W", "%U", "%V", "%v", "IW", "WW"),
    "month": ("%m", "%b", "%B"),
    "quarter": ("Q",),
    "year": ("%Y", "%y", "%G"),
}
_PREFIXES: Mapping[str, Grain] = {"4": "year", "7": "month", "10": "day", "13": "hour"}
_FUNCTIONS: Mapping[str, Grain] = {"yearweek": "week", "weekofyear": "week", "isoyear": "year", "dow": "day"}
_TRUNCATIONS = (exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc)


def pattern_of(node: exp.Expr) -> str:
    return node.text("format").replace("%-", "%") if isinstance(node, exp.TimeToStr) else ""


def grain_of(node: exp.Expr) -> Grain | None:
    """Of this one call. None if it does not say, as a cast to a date does not: it may be given a month's start."""
    if pattern := pattern_of(node):
        return next((grain for grain, codes in _CODES.items() if any(code in pattern for code in codes)), None)
    if isinstance(node, exp.Left) or (isinstance(node, exp.Substring) and node.text("start") == "1"):
        return _PREFIXES.get(node.text("length") or node.text("expression"))
    if isinstance(node, _TRUNCATIONS):
        return _named(node.text("unit"))
    if isinstance(node, exp.Anonymous):  # As date_part('year', t), and SQLite's date(t, 'start of month').
        texts = [each.name.lower() for each in node.expressions if each.is_string]
        said = ("week" if text.startswith("weekday") else text.removeprefix("start of ") for text in texts)
        return next(filter(None, map(_named, [node.name, *said])), None)
    return _named(node.name if isinstance(node, exp.Extract) else node.key)


def _named(name: str) -> Grain | None:
    return next((grain for grain in GRAINS if grain == name.lower()), _FUNCTIONS.get(name.lower()))
