"""SQL that reads a length of time as an interval, and a time of day."""

from recall.sources.files.cell_sql import Expression, either, when

_AMOUNT = r"(\d{1,9}(?:\.\d+)?)"
_UNITS = ("d|days?|天", "h|hrs?|hours?|std|小时|小時|時間", "m|mins?|minutes?|分钟|分鐘|分", "s|secs?|seconds?|sek|秒")
_SPELLED = "(?i)" + " ?".join(rf"(?:{_AMOUNT} ?(?:{unit})[.,]?)?" for unit in _UNITS)
_ISO = rf"P(?:{_AMOUNT}D)?(?:T(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
_SECONDS = r"([0-5]\d(?:\.\d+)?)"
# As Python, pandas and .NET write it.
_WITH_DAYS = rf"(-?\d{{1,6}})(?: days?,? \+?|\.)(\d\d?):([0-5]\d):{_SECONDS}"


def duration(*, starts_with_hours: bool) -> Expression:
    """The choice is between hours and minutes in 1:30."""
    short = r"-?()(\d{1,6}):([0-5]\d)()" if starts_with_hours else rf"-?()()(\d{{1,6}}):{_SECONDS}"
    return either(*map(_of_parts, (rf"-?()(\d{{1,6}}):([0-5]\d):{_SECONDS}", short, _WITH_DAYS, _ISO, _SPELLED)))


def time_of_day(cell: str) -> str:
    value = f"try_strptime(replace({cell}, ' ', ''), ['%I:%M%p', '%I:%M:%S%p'])::TIME"
    return when(cell, r"\d\d?:\d\d(?::\d\d)? ?[AaPp][Mm]", value)


def _of_parts(pattern: str) -> Expression:
    """The pattern's four groups are the days, hours, minutes and seconds."""

    def parsed(cell: str) -> str:
        parts = (
            f"coalesce(try_cast(regexp_extract({cell}, '^(?:{pattern})$', {group}) AS DOUBLE), 0) * {size}"
            for group, size in enumerate((86_400, 3600, 60, 1), 1)
        )
        sign = f"if(prefix({cell}, '-'), -1e6, 1e6)" if pattern.startswith("-?") else "1e6"
        value = f"to_microseconds(try_cast(({' + '.join(parts)}) * {sign} AS BIGINT))"
        return when(cell, pattern, f"CASE WHEN regexp_matches({cell}, '\\d') THEN {value} END")

    return parsed
