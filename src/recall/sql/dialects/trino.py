"""Trino."""

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import DATE_TRUNC, EVERYWHERE, WIDESPREAD, lexemes

_LEXEMES = lexemes(
    r"""(?P<space>\s+|--[^\r\n]*) | (?P<comment>/\*) | (?P<unicode>[uU]&["'])
    | (?P<string>[xX]?'(?:[^']|'')*+')
    | (?P<quoted>"(?:[^"]|"")*+") """,
    symbols=r"[-+*/<>=!%|()\[\],.;]",
)

_FUNCTIONS = word_set(
    """approx_distinct approx_percentile arbitrary count_if every geometric_mean histogram kurtosis listagg map_agg
    max_by min_by skewness
    at_timezone date_diff date_format date_parse day_of_month day_of_week day_of_year dow doy format_datetime
    from_iso8601_date from_iso8601_timestamp from_unixtime last_day_of_month parse_datetime to_char to_date to_iso8601
    to_timestamp to_unixtime week_of_year with_timezone year_of_week
    codepoint format_number from_utf8 hamming_distance levenshtein_distance normalize regexp_count regexp_extract
    regexp_extract_all regexp_like regexp_split soundex split to_hex to_utf8 url_extract_host url_extract_path
    is_finite is_nan try try_cast typeof uuid
    all_match any_match array_distinct array_join array_max array_min array_sort cardinality contains element_at flatten
    map map_keys map_values reduce sequence slice transform unnest
    json_extract json_extract_scalar json_format json_parse json_size"""
)

DIALECT = Dialect(
    name="trino",
    title="Trino",
    lexemes=_LEXEMES,
    nests_comments=False,
    name_quote='"',
    escapes_with_backslash=False,
    doubles_quotes=True,
    text_type="varchar",
    as_json="json_format(CAST({} AS json))",
    number_type="double",
    float_one="1e0",  # Its 1.0 is a decimal, which keeps one digit.
    date_literal="DATE '{}'",
    date_parts="functions",
    period_starts=DATE_TRUNC,
    bare_names="any case",
    tables_keep_case=False,
    longest_name=None,
    third_name_part="catalog",
    system_names=r"information_schema|system|jmx|.*\$.*",
    searches_system_first=False,
    dummy_table=None,
    cte_sees_itself=False,
    cte_may_keep_case=False,
    cte_lists_columns=True,
    recursive_cte_may_be_table=False,
    session_values=(),
    functions=EVERYWHERE | WIDESPREAD | _FUNCTIONS,
    builtin_namespace=None,
    forbidden_clauses="with (?:function|session)(?! as)",
    quoted_call_may_be_custom=False,
    unknown_name_is_text=False,
    reads_files_as_tables=False,
    reads_table_in_list=False,
    has_pivot_statement=False,
    keyed_hash="CASE WHEN format('%s', {0}) = '' THEN '' WHEN {0} IS NOT NULL "
    "THEN '***' || lower(to_hex(md5(to_utf8(format('{1}%s', {0}))))) END",
    hashed_once="{}",
    reads_unnamed_columns=False,
    rows_are_values=False,
    row_ids=(),
    groups_by_key_alone=False,
    lists_using_columns_first=True,
    rounds_integer_division=True,
    sums_as_decimal=(),
    allows_ungrouped_columns=False,
    keeps_dates_as_text=False,
)
