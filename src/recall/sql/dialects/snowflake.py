"""Snowflake."""

import re

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import DATE_TRUNC

# It has no place for a stage (@name), a variable ($name) or a column's position ($1).
_LEXEMES = re.compile(
    r"""(?P<space>[ \t\r\n]+|(?:--|//)[^\r\n]*) | (?P<comment>/\*)
    | (?P<string>'(?:[^'\\]|\\.|'')*+'|\$\$.*?\$\$)
    | (?P<quoted>"(?:[^"]|"")*+")
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>[A-Za-z_][A-Za-z0-9_$]*)
    | (?P<symbol>::|[-+*/<>=!%|()\[\]{},.;:])""",
    re.VERBOSE | re.DOTALL,
)

# Only its own, since a name that it lacks could be that of a function which a user wrote.
_FUNCTIONS = word_set(
    """any_value approx_count_distinct approx_percentile array_agg array_unique_agg avg booland_agg boolor_agg corr
    count count_if covar_pop covar_samp kurtosis listagg max max_by median min min_by mode object_agg percentile_cont
    percentile_disc regr_intercept regr_r2 regr_slope skew stddev stddev_pop stddev_samp sum var_pop var_samp variance
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank ratio_to_report row_number

    abs acos asin atan atan2 cbrt ceil cos degrees div0 div0null exp floor haversine ln log mod pi pow power radians
    random round sign sin sqrt square tan trunc truncate width_bucket
    coalesce decode equal_null greatest greatest_ignore_nulls iff ifnull least least_ignore_nulls nullif nullifzero nvl
    nvl2 zeroifnull

    ascii charindex chr concat concat_ws contains editdistance endswith hash initcap left len length lower lpad ltrim
    md5 octet_length position regexp_count regexp_instr regexp_like regexp_replace regexp_substr regexp_substr_all
    repeat replace reverse right rlike rpad rtrim sha2 soundex split split_part startswith strtok substr substring
    translate trim upper uuid_string

    add_months convert_timezone current_date current_time current_timestamp date date_from_parts date_part date_trunc
    dateadd datediff day dayname dayofmonth dayofweek dayofweekiso dayofyear extract hour last_day minute month
    monthname months_between next_day previous_day quarter sysdate time_slice timeadd timediff timestamp_from_parts
    timestampadd timestampdiff week weekiso weekofyear year yearofweek yearofweekiso

    to_array to_boolean to_char to_date to_decimal to_double to_json to_number to_numeric to_time to_timestamp
    to_timestamp_ltz to_timestamp_ntz to_timestamp_tz to_varchar to_variant try_cast try_to_boolean try_to_date
    try_to_decimal try_to_double try_to_number try_to_timestamp try_to_timestamp_ntz try_to_timestamp_tz typeof

    array_construct array_contains array_distinct array_size array_slice array_to_string get get_path
    json_extract_path_text object_construct object_keys parse_json try_parse_json
    array_append array_cat array_compact arrays_overlap conditional_change_event conditional_true_event getdate
    flatten generator seq4 seq8 split_to_table table
    exclude match_condition number pivot qualify rename sample string tablesample
    timestamp_ltz timestamp_ntz timestamp_tz unpivot"""
)
_FORBIDDEN = (
    # It chains a further statement to this one.
    "- > >",
    # TABLE('name') and db..name read a table that the guard would not see.
    r"table(?! \( (?:flatten|generator|split_to_table) \()(?= \()",
    r"\S+ \. \.",
    # These take the next number of a sequence, and run a procedure that is written in place.
    r"\S+ \. nextval|as procedure",
    r"^from|^table",
)

DIALECT = Dialect(
    name="snowflake",
    title="Snowflake",
    lexemes=_LEXEMES,
    nests_comments=False,
    name_quote='"',
    escapes_with_backslash=True,
    doubles_quotes=True,
    text_type="varchar",
    as_json="to_json({})",
    number_type="double",
    float_one="CAST(1 AS double)",  # A division of its decimals keeps few digits.
    date_literal="'{}'",
    date_parts="functions",
    # Where date_trunc starts a week depends on the account.
    period_starts={**DATE_TRUNC, "week": "dateadd(day, 1 - dayofweekiso({0}), CAST({0} AS date))"},
    bare_names="upper",
    tables_keep_case=False,
    longest_name=None,
    third_name_part="catalog",
    system_names="information_schema|snowflake",
    searches_system_first=False,
    dummy_table=None,
    cte_sees_itself=False,
    cte_may_keep_case=False,
    cte_lists_columns=True,
    recursive_cte_may_be_table=True,
    session_values=(),
    functions=_FUNCTIONS,
    builtin_namespace=None,
    forbidden_clauses="|".join(_FORBIDDEN),
    quoted_call_may_be_custom=True,
    unknown_name_is_text=False,
    reads_files_as_tables=False,
    reads_table_in_list=False,
    has_pivot_statement=False,
    keyed_hash="CASE WHEN to_varchar({0}) = '' THEN '' ELSE '***' || md5('{1}' || to_varchar({0})) END",
    hashed_once="{}",
    reads_unnamed_columns=True,
    rows_are_values=False,
    row_ids=(),
    groups_by_key_alone=False,
    lists_using_columns_first=True,
    rounds_integer_division=False,
    sums_as_decimal=(),
    allows_ungrouped_columns=False,
    keeps_dates_as_text=False,
)
