"""What several dialects have in common. A function is allowed if it computes a value and touches nothing else."""

import re
from collections.abc import Mapping

from recall.core.metrics import GRAINS, Grain
from recall.core.words import word_set

LETTER = r"(?:[A-Za-z_]|[^\x00-\x7f\s])"
_NUMBERS_AND_WORDS = rf"""
    | (?P<number>(?:0[xX][0-9a-fA-F]+|[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>{LETTER}(?:{LETTER}|[0-9$])*)
"""

EVERYWHERE = word_set(
    """abs acos acosh asin asinh atan atan2 atanh avg ceil ceiling coalesce concat concat_ws cos cosh count cume_dist
    date degrees dense_rank exp first_value floor format json json_array json_array_length json_each json_object
    lag last_value lead length ln log log10 lower ltrim max min mod nth_value ntile nullif octet_length percent_rank
    pi pow power radians random rank replace round row_number rtrim sign sin sinh sqrt string_agg substr substring
    sum tan tanh trim trunc upper"""
)

WIDESPREAD = word_set(
    """any_value array_agg bit_and bit_or bit_xor bool_and bool_or cbrt char_length character_length chr corr cot
    covar_pop covar_samp current_date current_timestamp date_add date_trunc day dayofmonth dayofweek dayofyear extract
    greatest hour if last_day least left log2 lpad md5 minute month now position quarter regexp_replace regr_intercept
    regr_slope repeat reverse right rpad split_part starts_with stddev stddev_pop stddev_samp strpos translate truncate
    var_pop var_samp variance week weekofyear width_bucket year"""
)


def lexemes(pattern: str, symbols: str) -> re.Pattern[str]:
    """`pattern` has a group for each of space, comment, string and quoted, and may have unicode and executable."""
    return re.compile(f"{pattern} {_NUMBERS_AND_WORDS} | (?P<symbol>{symbols})", re.VERBOSE | re.DOTALL)


DATE_TRUNC: Mapping[Grain, str] = {
    grain: "date_trunc('hour', {0})" if grain == "hour" else f"CAST(date_trunc('{grain}', {{0}}) AS date)"
    for grain in GRAINS
}
