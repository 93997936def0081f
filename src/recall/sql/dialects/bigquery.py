"""BigQuery's GoogleSQL."""

import re

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import EVERYWHERE, WIDESPREAD

# It reads escapes in quoted names, so a backslash there could spell a masked column's name unseen.
_LEXEMES = re.compile(
    r"""(?P<space>[ \t\r\n]+|(?:--|\#)[^\r\n]*) | (?P<comment>/\*)
    | (?P<string>(?i:rb?|br?)?(?:'{3}(?:[^\\]|\\.)*?'{3}|"{3}(?:[^\\]|\\.)*?"{3}
        |'(?:[^'\\\r\n]|\\.)*+'|"(?:[^"\\\r\n]|\\.)*+"))
    | (?P<quoted>`[^`\\\r\n]++`(?!`))
    | (?P<number>(?:0[xX][0-9a-fA-F]+|[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>[A-Za-z_][A-Za-z0-9_]*)
    | (?P<symbol>[-+*/<>=!~&^|()\[\],.;])""",
    re.VERBOSE | re.DOTALL,
)

_FUNCTIONS = word_set(
    """approx_count_distinct approx_quantiles approx_top_count approx_top_sum array_concat_agg bit_count countif
    logical_and logical_or max_by min_by percentile_cont percentile_disc
    div ieee_divide is_inf is_nan rand range_bucket safe_add safe_cast safe_divide safe_multiply safe_negate
    safe_subtract ifnull iferror nullifzero zeroifnull bignumeric parse_numeric
    current_datetime current_time date_diff date_from_unix_date date_sub datetime datetime_add datetime_diff
    datetime_sub datetime_trunc format_date format_datetime format_time format_timestamp generate_date_array
    generate_timestamp_array make_interval parse_date parse_datetime parse_time parse_timestamp time_add time_diff
    time_sub time_trunc timestamp_add timestamp_diff timestamp_micros timestamp_millis timestamp_seconds timestamp_sub
    timestamp_trunc unix_date unix_micros unix_millis unix_seconds
    ascii byte_length contains_substr edit_distance ends_with farm_fingerprint from_base64 from_hex initcap instr
    normalize normalize_and_casefold regexp_contains regexp_extract regexp_extract_all regexp_instr regexp_substr sha1
    generate_uuid sha256 soundex split to_base64 to_hex
    array_concat array_first array_last array_length array_reverse array_to_string generate_array ordinal safe_offset
    safe_ordinal struct unnest
    bool float64 int64 string json_extract json_extract_array json_extract_scalar json_keys json_query json_query_array
    json_type json_value json_value_array lax_bool lax_float64 lax_int64 lax_string parse_json to_json to_json_string
    st_area st_astext st_contains st_distance st_dwithin st_geogfromtext st_geogpoint st_intersects st_within st_x st_y
    date_bucket datetime_bucket timestamp_bucket net.host net.public_suffix net.reg_domain
    pivot qualify unpivot"""
)

DIALECT = Dialect(
    name="bigquery",
    title="BigQuery",
    lexemes=_LEXEMES,
    nests_comments=False,
    name_quote="`",
    escapes_with_backslash=True,
    doubles_quotes=False,
    text_type="STRING",
    as_json="TO_JSON_STRING({})",
    number_type="FLOAT64",
    float_one="1",  # It never rounds a division, and a float would cost a NUMERIC its digits.
    date_literal="'{}'",
    date_parts="extract",
    period_starts={
        "hour": "TIMESTAMP_TRUNC({0}, HOUR)",
        "day": "DATE({0})",
        "week": "DATE_SUB(DATE({0}), INTERVAL MOD(EXTRACT(DAYOFWEEK FROM DATE({0})) + 5, 7) DAY)",
        "month": "DATE_TRUNC(DATE({0}), MONTH)",
        "quarter": "DATE_TRUNC(DATE({0}), QUARTER)",
        "year": "DATE_TRUNC(DATE({0}), YEAR)",
    },
    bare_names="any case",
    tables_keep_case=True,
    longest_name=None,
    third_name_part="catalog",
    system_names=r"information_schema(?:\..*)?|__\w+__",
    searches_system_first=False,
    dummy_table=None,
    cte_sees_itself=False,
    cte_may_keep_case=False,
    cte_lists_columns=False,
    recursive_cte_may_be_table=True,
    session_values=(),
    # A function that users wrote needs its dataset before it, so none can pass for one of these.
    functions=EVERYWHERE | WIDESPREAD | _FUNCTIONS,
    builtin_namespace="safe",
    # sqlglot rewrites a pipe. A table of the past may have a column that was dropped for being personal.
    forbidden_clauses=r"\| >|^from|for system(?:_| )time",
    quoted_call_may_be_custom=True,
    unknown_name_is_text=False,
    reads_files_as_tables=False,
    reads_table_in_list=False,
    has_pivot_statement=False,
    keyed_hash="""CASE WHEN {0} IS NULL THEN NULL WHEN TO_JSON_STRING({0}) = '""' THEN '' """
    "ELSE CONCAT('***', TO_HEX(MD5(CONCAT('{1}', TO_JSON_STRING({0}))))) END",
    hashed_once="{}",
    reads_unnamed_columns=True,
    rows_are_values=True,
    row_ids=("_partitiondate", "_partitiontime"),
    groups_by_key_alone=False,
    lists_using_columns_first=True,
    rounds_integer_division=False,
    sums_as_decimal=(),
    allows_ungrouped_columns=False,
    keeps_dates_as_text=False,
)
