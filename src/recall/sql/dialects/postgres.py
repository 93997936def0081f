"""PostgreSQL."""

from recall.core.dialect import Dialect
from recall.core.schema import STORE_SCHEMA
from recall.core.words import word_set
from recall.sql.dialects._shared import DATE_TRUNC, EVERYWHERE, LETTER, lexemes

_LEXEMES = lexemes(
    rf"""(?P<space>\s+|--[^\r\n]*) | (?P<comment>/\*) | (?P<unicode>[uU]&")
    | (?P<string>[eE]'(?:[^'\\]|\\.|'')*+'|(?:[bBxXnN]|[uU]&)?'(?:[^']|'')*+'
        |(?P<tag>\$(?:{LETTER}(?:{LETTER}|[0-9])*)?\$).*?(?P=tag))
    | (?P<quoted>"(?:[^"]|"")*+") """,
    symbols=r"::|[-+*/<>=~!@\#%^&|?()\[\],.;:]",
)

_FUNCTIONS = word_set(
    """any_value array_agg bit_and bit_or bit_xor bool_and bool_or corr covar_pop covar_samp every mode
    percentile_cont percentile_disc range_agg range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept regr_r2
    regr_slope regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp var_pop var_samp variance

    acosd asind atan2d atand cbrt cosd cot cotd div erf erfc factorial gcd greatest lcm least min_scale num_nonnulls
    num_nulls random_normal scale sind tand trim_scale width_bucket

    ascii bit_count bit_length btrim casefold char_length character_length chr convert_from convert_to decode encode
    get_bit get_byte initcap left lpad md5 normalize overlay position quote_ident quote_literal quote_nullable
    regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array
    regexp_split_to_table regexp_substr repeat reverse right rpad sha224 sha256 sha384 sha512 split_part starts_with
    string_to_array string_to_table strpos to_ascii to_bin to_hex to_oct translate unistr
    difference levenshtein metaphone similarity soundex unaccent word_similarity

    age clock_timestamp current_time current_timestamp date_add date_bin date_part date_subtract date_trunc extract
    isfinite justify_days justify_hours justify_interval localtime localtimestamp make_date make_interval make_time
    make_timestamp make_timestamptz now statement_timestamp timezone to_char to_date to_number to_timestamp
    transaction_timestamp first histogram interpolate last locf time_bucket time_bucket_gapfill

    array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
    array_prepend array_remove array_replace array_reverse array_sort array_to_string array_upper cardinality
    generate_series generate_subscripts trim_array unnest

    array_to_json json_agg json_array_elements json_array_elements_text json_arrayagg json_build_array
    json_build_object json_each_text json_exists json_extract_path json_extract_path_text json_object_agg
    json_object_keys json_objectagg json_query json_strip_nulls json_to_record json_to_recordset json_typeof
    json_value jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array
    jsonb_build_object jsonb_each jsonb_each_text jsonb_exists jsonb_extract_path jsonb_extract_path_text jsonb_insert
    jsonb_object jsonb_object_agg jsonb_object_keys jsonb_path_exists jsonb_path_match jsonb_path_query
    jsonb_path_query_array jsonb_path_query_first jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_to_record
    jsonb_to_recordset jsonb_typeof row_to_json to_json to_jsonb

    daterange datemultirange int4range int8range isempty lower_inc lower_inf numrange range_merge tsrange tstzrange
    upper_inc upper_inf enum_first enum_last enum_range

    numnode phraseto_tsquery plainto_tsquery setweight strip to_tsquery to_tsvector ts_headline ts_rank ts_rank_cd
    tsvector_to_array websearch_to_tsquery

    area box center circle diameter height point polygon radius width abbrev broadcast family host masklen netmask
    network bool float4 float8 int2 int4 int8 money name text gen_random_uuid pg_size_pretty pg_typeof"""
)

DIALECT = Dialect(
    name="postgres",
    title="PostgreSQL",
    lexemes=_LEXEMES,
    nests_comments=True,
    name_quote='"',
    escapes_with_backslash=False,
    doubles_quotes=True,
    text_type="text",
    as_json="CAST(to_json({}) AS text)",
    number_type="numeric",
    float_one="1.0",
    date_literal="'{}'",
    date_parts="extract",
    period_starts=DATE_TRUNC,
    bare_names="lower",
    tables_keep_case=False,
    longest_name=63,
    third_name_part="database",
    system_names=f"pg_.*|information_schema|{STORE_SCHEMA}",
    searches_system_first=True,
    dummy_table=None,
    cte_sees_itself=False,
    cte_may_keep_case=False,
    cte_lists_columns=True,
    recursive_cte_may_be_table=False,
    session_values=("user",),
    functions=EVERYWHERE | _FUNCTIONS,
    builtin_namespace="pg_catalog",
    forbidden_clauses="^from",
    quoted_call_may_be_custom=False,
    unknown_name_is_text=False,
    reads_files_as_tables=False,
    reads_table_in_list=False,
    has_pivot_statement=False,
    keyed_hash="CASE WHEN {0}::text = '' THEN '' ELSE '***' || pg_catalog.md5('{1}' || {0}::text) END",
    hashed_once="{}",
    reads_unnamed_columns=False,
    rows_are_values=True,
    row_ids=(),
    groups_by_key_alone=True,
    lists_using_columns_first=True,
    rounds_integer_division=True,
    sums_as_decimal=("bigint",),
    allows_ungrouped_columns=False,
    keeps_dates_as_text=False,
)
