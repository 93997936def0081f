"""ClickHouse."""

import re

from recall.core.dialect import Dialect
from recall.core.words import word_set
from recall.sql.dialects._shared import EVERYWHERE, WIDESPREAD

# A bare word is ASCII, since ClickHouse also takes typographic quotes for quotes. It reads escapes in quoted names,
# so a backslash there could spell a masked column's name unseen.
_LEXEMES = re.compile(
    r"""(?P<space>[ \t\r\n]+|(?:--|//|\#[ !])[^\n]*) | (?P<comment>/\*)
    | (?P<string>'(?:[^'\\]|\\.|'')*+')
    | (?P<quoted>"(?:[^"\\]|"")*+"|`(?:[^`\\]|``)*+`)
    | (?P<number>(?:0[xX][0-9a-fA-F]+|[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>[A-Za-z_][A-Za-z0-9_]*)
    | (?P<symbol>::|[-+*/<>=!%|()\[\],.;?:])""",
    re.VERBOSE | re.DOTALL,
)

_AGGREGATES = word_set(
    """any anylast argmax argmin avg avgweighted corr count covarpop covarsamp grouparray groupuniqarray max median
    medianexact min quantile quantileexact quantileexactinclusive quantiles quantiletdigest retention
    stddevpop stddevsamp sum summap topk uniq uniqcombined uniqexact varpop varsamp windowfunnel"""
)
_COMBINATORS = ("", "if", "ornull", "distinct", "array", "merge")
_TYPES = word_set(
    """bool date date32 datetime datetime64 decimal32 decimal64 decimal128 float32 float64 int8 int16 int32 int64 int128
    uint8 uint16 uint32 uint64 uuid"""
)
_UNITS = word_set("year quarter month week day hour minute second")
_TAKE_A_FUNCTION = word_set(
    "arrayall arrayavg arraycount arrayexists arrayfilter arrayfirst arraymap arraymax arraymin arraysort arraysum"
)
_FUNCTIONS = word_set(
    """age date_diff date_sub datediff datename datetrunc formatdatetime fromunixtimestamp makedate now64
    parsedatetimebesteffort parsedatetimebesteffortornull today todayofmonth todayofweek todayofyear toisoweek toisoyear
    tolastdayofmonth tomonday tostartofinterval totimezone tounixtimestamp toyearweek toyyyymm toyyyymmdd yesterday
    dateadd datesub tostartoffifteenminutes tostartoffiveminutes tostartoftenminutes
    formatreadablequantity formatreadablesize formatreadabletimedelta rand transform
    arrayconcat arraycumsum arraydifference arrayenumerate arrayreverse arrayuniq arrayzip jsonextractarrayraw
    jsonextractuint
    assumenotnull empty ifnull isfinite isnan isnotnull isnull multiif notempty tonullable tostring totypename
    divide intdiv modulo roundbankers laginframe leadinframe
    cityhash64 domain endswith extractall extracturlparameter hex leftpad lengthutf8 lowerutf8 match path
    positioncaseinsensitive replaceall replaceone replaceregexpall splitbychar splitbystring startswith substringutf8
    trimboth upperutf8
    arraydistinct arrayelement arrayjoin arrayslice arraystringconcat has hasall hasany indexof map mapcontains mapkeys
    mapvalues tuple tupleelement
    json_value jsonextract jsonextractbool jsonextractfloat jsonextractint jsonextractkeys jsonextractraw
    jsonextractstring jsonhas jsonlength tojsonstring
    columns datetime datetime64 fixedstring lowcardinality nullable prewhere with"""
)
_GENERATED = frozenset(
    [
        *(name + ending for name in _AGGREGATES for ending in _COMBINATORS),
        *(f"to{kind}{ending}" for kind in _TYPES for ending in ("", "ornull", "orzero")),
        *(f"{start}{unit}" for unit in _UNITS for start in ("to", "tostartof", "tointerval")),
        *(f"{start}{unit}s" for unit in _UNITS for start in ("add", "subtract")),
    ]
)
_FORBIDDEN = (
    r"into|parallel with|settings(?= (?!(?:from|as|is|in|not|like|and|or|asc|desc) )[\w?])",
    # It may read the table that a recursive entry is named after, where the guard would see the entry.
    "with recursive",
    # These call a function by its bare name, which the allow-list would not see.
    r"apply(?= (?!(?:from|as) )[\w?(])",
    rf"(?:{'|'.join(sorted(_TAKE_A_FUNCTION))}) \((?! (?:\S+|\( [^()]* \)) - >| \S+ (?:\. \S+ )?\)| \w+ \(| \[)",
)

DIALECT = Dialect(
    name="clickhouse",
    title="ClickHouse",
    lexemes=_LEXEMES,
    nests_comments=True,
    name_quote='"',
    escapes_with_backslash=True,
    doubles_quotes=True,
    text_type="String",
    as_json="toJSONString({})",
    number_type="Float64",
    float_one="1e0",
    date_literal="'{}'",
    date_parts="functions",
    period_starts={
        "hour": "toStartOfHour({0})",
        "day": "toDate({0})",
        "week": "toMonday({0})",
        "month": "toStartOfMonth({0})",
        "quarter": "toStartOfQuarter({0})",
        "year": "toStartOfYear({0})",
    },
    bare_names="any case",
    tables_keep_case=False,
    longest_name=None,
    third_name_part=None,
    system_names="system|information_schema",
    searches_system_first=False,
    dummy_table=None,
    cte_sees_itself=False,
    cte_may_keep_case=True,
    cte_lists_columns=True,
    recursive_cte_may_be_table=False,
    session_values=(),
    functions=EVERYWHERE | WIDESPREAD | _FUNCTIONS | _GENERATED | _TAKE_A_FUNCTION,
    builtin_namespace=None,
    forbidden_clauses="|".join(_FORBIDDEN),
    quoted_call_may_be_custom=True,
    unknown_name_is_text=False,
    reads_files_as_tables=False,
    reads_table_in_list=True,
    has_pivot_statement=False,
    keyed_hash="if(toString({0}) = '', '', concat('***', lower(hex(sipHash128(concat('{1}', toString({0})))))))",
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
