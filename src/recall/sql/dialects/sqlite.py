"""SQLite."""

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import EVERYWHERE, lexemes

_LEXEMES = lexemes(
    r"""(?P<space>\s+|--[^\n]*) | (?P<comment>/\*)
    | (?P<string>[xX]?'(?:[^']|'')*+')
    | (?P<quoted>"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]]*\]) """,
    symbols=r"[-+*/<>=~!%&|(),.;]",
)

_FUNCTIONS = word_set(
    """bm25 datetime glob group_concat
    hex highlight if ifnull iif instr json_error_position json_extract json_group_array
    json_group_object json_insert json_patch json_quote json_remove json_replace json_set json_tree json_type
    json_valid julianday likelihood likely log2 match median percentile percentile_cont percentile_disc printf quote
    snippet soundex strftime timediff total typeof unhex unicode unixepoch unlikely"""
)

DIALECT = Dialect(
    name="sqlite",
    title="SQLite",
    lexemes=_LEXEMES,
    nests_comments=False,
    name_quote='"',
    escapes_with_backslash=False,
    doubles_quotes=True,
    text_type="text",
    as_json="CAST({} AS text)",
    number_type="numeric",
    float_one="1.0",
    date_literal="'{}'",
    date_parts="strftime",
    # The day is taken as it is written, as a comparison with a date takes it, whatever time zone follows.
    period_starts={
        "hour": "datetime(substr({0} || ' 00', 1, 13) || ':00')",
        "day": "substr({0}, 1, 10)",
        "week": "date(substr({0}, 1, 10), '-6 days', 'weekday 1')",
        "month": "date(substr({0}, 1, 10), 'start of month')",
        "quarter": "date(substr({0}, 1, 7) || '-01', '-' || ((substr({0}, 6, 2) - 1) % 3) || ' months')",
        "year": "date(substr({0}, 1, 10), 'start of year')",
    },
    bare_names="any case",
    tables_keep_case=False,
    longest_name=None,
    third_name_part=None,
    system_names="(?:sqlite_|pragma_|dbstat).*",
    searches_system_first=False,
    dummy_table=None,
    cte_sees_itself=True,
    cte_may_keep_case=False,
    cte_lists_columns=True,
    recursive_cte_may_be_table=False,
    session_values=(),
    functions=EVERYWHERE | _FUNCTIONS,
    builtin_namespace=None,
    forbidden_clauses="^from",
    quoted_call_may_be_custom=False,
    unknown_name_is_text=True,
    reads_files_as_tables=False,
    reads_table_in_list=False,
    has_pivot_statement=False,
    # The source registers recall_md5, which is on no allow-list.
    keyed_hash="CASE WHEN {0} = '' THEN '' ELSE '***' || recall_md5(CAST('{1}' || {0} AS BLOB)) END",
    hashed_once="{} LIMIT -1 OFFSET 0",  # It is then not flattened, and gets an automatic index.
    reads_unnamed_columns=False,
    rows_are_values=False,
    row_ids=("_rowid_", "oid", "rowid"),
    groups_by_key_alone=False,
    lists_using_columns_first=False,
    rounds_integer_division=True,
    sums_as_decimal=(),
    allows_ungrouped_columns=True,
    keeps_dates_as_text=True,
)
