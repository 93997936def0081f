"""DuckDB."""

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import DATE_TRUNC, EVERYWHERE, WIDESPREAD, lexemes

_LEXEMES = lexemes(
    r"""(?P<space>\s+|--[^\r\n]*) | (?P<comment>/\*) | (?P<unicode>[uU]&["'])
    | (?P<string>[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+')
    | (?P<quoted>"(?:[^"]|"")*+") """,
    symbols=r"::|[-+*/<>=~!@%^&|()\[\]{},.;:]",
)

_FUNCTIONS = word_set(
    """approx_count_distinct approx_quantile arg_max arg_min argmax argmin count_if countif count_star entropy first
    fsum geomean group_concat kurtosis last list listagg mad max_by mean median min_by mode percentile_cont
    percentile_disc product quantile quantile_cont quantile_disc regr_count regr_r2 skewness weighted_avg
    age century date_diff date_part date_sub datediff datepart datesub datetrunc dayname days_in_month decade epoch
    epoch_ms isodow isoyear make_date make_time make_timestamp monthname strftime strptime time_bucket timezone
    to_days to_hours to_minutes to_months to_seconds to_timestamp to_weeks to_years today try_strptime weekday yearweek
    ascii contains damerau_levenshtein ends_with instr jaccard jaro_winkler_similarity lcase len levenshtein prefix
    printf regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_split_to_array split str_split
    string_split string_to_array strip_accents strlen suffix ucase unicode
    divide even factorial gcd gen_random_uuid ifnull isfinite isinf isnan lcm round_even try try_cast typeof
    array_contains array_length array_to_string flatten generate_series list_avg list_contains list_distinct
    list_filter list_max list_min list_sort list_sum list_transform list_value struct_extract struct_pack unnest
    json_extract json_extract_string json_keys json_type json_valid to_json
    approx_top_k arbitrary array_position array_slice bar bit_count cardinality editdist3 element_at equi_width_bins
    favg format_bytes gamma hamming hash hex histogram histogram_exact jaro_similarity json_contains json_exists
    json_group_array json_group_object json_structure json_value julian kurtosis_pop lgamma list_aggregate
    list_any_value list_append list_concat list_count list_extract list_first list_has_all list_has_any list_intersect
    list_last list_median list_position list_reduce list_reverse list_reverse_sort list_slice list_unique list_zip map
    map_contains map_entries map_extract map_from_entries map_keys map_values microsecond millennium millisecond
    nfc_normalize regexp_split_to_table regr_avgx regr_avgy regr_sxx regr_sxy regr_syy sem sha1 sha256
    string_split_regex struct_insert to_milliseconds to_quarters unpack
    columns exclude pivot qualify rename unpivot"""
)

DIALECT = Dialect(
    name="duckdb",
    title="DuckDB",
    lexemes=_LEXEMES,
    nests_comments=True,
    name_quote='"',
    escapes_with_backslash=False,
    doubles_quotes=True,
    text_type="text",
    as_json="CAST(to_json({}) AS text)",
    number_type="double",
    float_one="1.0",
    date_literal="'{}'",
    date_parts="functions",
    period_starts=DATE_TRUNC,
    bare_names="any case",
    tables_keep_case=False,
    longest_name=None,
    third_name_part=None,
    system_names="(?:duckdb_|sqlite_|pragma_|pg_).*|information_schema|system|temp",
    searches_system_first=False,
    dummy_table=None,
    cte_sees_itself=False,
    cte_may_keep_case=False,
    cte_lists_columns=True,
    recursive_cte_may_be_table=False,
    session_values=(),
    functions=EVERYWHERE | WIDESPREAD | _FUNCTIONS,
    builtin_namespace="pg_catalog",
    forbidden_clauses=r"\( (?:describe|desc|summarize|show|explain|call|pragma)",
    quoted_call_may_be_custom=False,
    unknown_name_is_text=False,
    reads_files_as_tables=True,
    reads_table_in_list=False,
    has_pivot_statement=True,
    keyed_hash="CASE WHEN {0}::text = '' THEN '' ELSE '***' || system.main.md5('{1}' || {0}::text) END",
    hashed_once="{}",
    reads_unnamed_columns=True,
    rows_are_values=False,
    row_ids=(),
    groups_by_key_alone=False,
    lists_using_columns_first=False,
    rounds_integer_division=False,
    sums_as_decimal=(),
    allows_ungrouped_columns=False,
    keeps_dates_as_text=False,
)
