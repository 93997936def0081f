"""MySQL and MariaDB."""

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import EVERYWHERE, WIDESPREAD, lexemes

_LEXEMES = lexemes(
    r"""(?P<executable>/\*[mM]?[!+]) | (?P<space>\s+|(?:--(?=[\x00-\x20]|\Z)|\#)[^\n]*) | (?P<comment>/\*)
    | (?P<string>[bBxXnN]?'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.|"")*+")
    | (?P<quoted>`(?:[^`]|``)*+`) """,
    symbols=r"[-+*/<>=~!%^&|(),.;]",
)

_FUNCTIONS = word_set(
    """adddate addtime against ascii bin binary bit_count bit_length conv convert convert_tz crc32 curdate curtime
    date_format date_sub datediff datetime dayname div elt field find_in_set from_days from_unixtime group_concat hex
    ifnull index initcap instr isnull key json_arrayagg json_contains json_extract json_keys json_length json_objectagg
    json_type json_unquote json_valid json_value lcase locate makedate maketime match median microsecond mid monthname
    percentile_cont percentile_disc period_add period_diff quote rand regexp regexp_instr regexp_like regexp_substr
    rlike sec_to_time sha1 sha2 soundex space std str_to_date strcmp subdate substring_index subtime sysdate time_format
    time_to_sec timediff timestampadd timestampdiff to_days ucase unhex unix_timestamp utc_date utc_timestamp weekday
    xor yearweek"""
)

DIALECT = Dialect(
    name="mysql",
    title="MySQL",
    lexemes=_LEXEMES,
    nests_comments=False,
    name_quote="`",
    escapes_with_backslash=True,
    doubles_quotes=True,
    text_type="char",
    as_json="CAST({} AS char)",
    number_type="double",
    float_one="1e0",  # Its 1.0 is a decimal, whose quotient keeps four more digits.
    date_literal="'{}'",
    date_parts="functions",
    period_starts={
        "hour": "CAST(DATE_FORMAT({0}, '%Y-%m-%d %H:00:00') AS datetime)",
        "day": "DATE({0})",
        "week": "DATE({0}) - INTERVAL WEEKDAY({0}) DAY",
        "month": "CAST(DATE_FORMAT({0}, '%Y-%m-01') AS date)",
        "quarter": "MAKEDATE(YEAR({0}), 1) + INTERVAL (QUARTER({0}) - 1) QUARTER",
        "year": "MAKEDATE(YEAR({0}), 1)",
    },
    bare_names="any case",
    tables_keep_case=False,
    longest_name=None,
    third_name_part=None,
    system_names="information_schema|performance_schema|mysql|sys",
    searches_system_first=False,
    dummy_table="DUAL",
    cte_sees_itself=False,
    cte_may_keep_case=True,
    cte_lists_columns=True,
    recursive_cte_may_be_table=False,
    session_values=(),
    functions=EVERYWHERE | WIDESPREAD | _FUNCTIONS,
    builtin_namespace=None,
    forbidden_clauses="into|procedure|lock in|for update|for share|(?:next|previous) value for|sql_calc_found_rows",
    quoted_call_may_be_custom=True,
    unknown_name_is_text=False,
    reads_files_as_tables=False,
    reads_table_in_list=False,
    has_pivot_statement=False,
    keyed_hash="CASE WHEN length({0}) = 0 THEN '' ELSE concat('***', left(sha2(concat('{1}', {0}), 256), 32)) END",
    hashed_once="{} LIMIT 18446744073709551615",  # It is then not merged, and gets an index.
    reads_unnamed_columns=False,
    rows_are_values=False,
    row_ids=(),
    groups_by_key_alone=False,
    lists_using_columns_first=True,
    rounds_integer_division=False,
    sums_as_decimal=(),
    allows_ungrouped_columns=True,
    keeps_dates_as_text=False,
)
