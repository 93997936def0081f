"""The functions that a query may call: those that compute a value and touch nothing else."""

from collections.abc import Mapping

from recall.core.schema import Dialect
from recall.core.words import word_set

SYNTAX = word_set(
    """all and any array as asymmetric bernoulli between both by case cast cube distinct else escape except exists
    filter first for from group groups grouping having ilike in intersect is join lateral leading like limit
    materialized next not offset on or over overlaps placing range repeatable rollup row rows select sets some
    symmetric system then to trailing union using values variadic when where zone
    bit char character dec decimal float int integer interval nchar numeric nvarchar second time timestamp timestamptz
    timetz varbit varchar varying"""
)
"""Keywords and type names that a bracket may follow."""

_SHARED = word_set(
    """abs acos acosh asin asinh atan atan2 atanh avg ceil ceiling coalesce concat concat_ws cos cosh count cume_dist
    date degrees dense_rank exp first_value floor format json json_array json_array_length json_each json_object
    lag last_value lead length ln log log10 lower ltrim max min mod nth_value ntile nullif octet_length percent_rank
    pi pow power radians random rank replace round row_number rtrim sign sin sinh sqrt string_agg substr substring
    sum tan tanh trim trunc upper"""
)

_POSTGRES = word_set(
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
    transaction_timestamp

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

_SQLITE = word_set(
    """bm25 datetime glob group_concat
    hex highlight if ifnull iif instr json_error_position json_extract json_group_array
    json_group_object json_insert json_patch json_quote json_remove json_replace json_set json_tree json_type
    json_valid julianday likelihood likely log2 match median percentile percentile_cont percentile_disc printf quote
    snippet soundex strftime timediff total typeof unhex unicode unixepoch unlikely"""
)

_WIDESPREAD = word_set(
    """any_value array_agg bit_and bit_or bit_xor bool_and bool_or cbrt char_length character_length chr corr cot
    covar_pop covar_samp current_date current_timestamp date_add date_trunc day dayofmonth dayofweek dayofyear extract
    greatest hour if last_day least left log2 lpad md5 minute month now position quarter regexp_replace regr_intercept
    regr_slope repeat reverse right rpad split_part starts_with stddev stddev_pop stddev_samp strpos translate truncate
    var_pop var_samp variance week weekofyear width_bucket year"""
)

_DUCKDB = word_set(
    """approx_count_distinct approx_quantile arg_max arg_min argmax argmin count_if countif count_star entropy first
    fsum geomean group_concat kurtosis last list listagg mad max_by mean median min_by mode percentile_cont
    percentile_disc product quantile quantile_cont quantile_disc regr_count regr_r2 skewness weighted_avg
    age century date_diff date_part date_sub datediff datepart datesub datetrunc dayname days_in_month decade epoch
    epoch_ms isodow isoyear make_date make_time make_timestamp monthname strftime strptime time_bucket timezone
    to_days to_hours to_minutes to_months to_seconds to_timestamp to_weeks to_years today try_strptime weekday yearweek
    ascii contains damerau_levenshtein ends_with instr jaccard jaro_winkler_similarity lcase len levenshtein prefix
    printf regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_split_to_array split str_split
    string_split string_to_array strip_accents strlen suffix ucase unicode
    divide even factorial gcd ifnull isfinite isinf isnan lcm round_even try try_cast typeof
    array_contains array_length array_to_string flatten generate_series list_avg list_contains list_distinct
    list_filter list_max list_min list_sort list_sum list_transform list_value struct_extract struct_pack unnest
    json_extract json_extract_string json_keys json_type json_valid to_json
    exclude pivot qualify rename unpivot"""
)

_MYSQL = word_set(
    """adddate addtime against ascii bin binary bit_count bit_length conv convert convert_tz crc32 curdate curtime
    date_format date_sub datediff datetime dayname div elt field find_in_set from_days from_unixtime group_concat hex
    ifnull index initcap instr isnull key json_arrayagg json_contains json_extract json_keys json_length json_objectagg
    json_type json_unquote json_valid json_value lcase locate makedate maketime match median microsecond mid monthname
    percentile_cont percentile_disc period_add period_diff quote rand regexp regexp_instr regexp_like regexp_substr
    rlike sec_to_time sha1 sha2 soundex space std str_to_date strcmp subdate substring_index subtime sysdate time_format
    time_to_sec timediff timestampadd timestampdiff to_days ucase unhex unix_timestamp utc_date utc_timestamp weekday
    xor yearweek"""
)

_TRINO = word_set(
    """approx_distinct approx_percentile arbitrary count_if every geometric_mean histogram kurtosis listagg map_agg
    max_by min_by skewness
    at_timezone date_diff date_format date_parse day_of_month day_of_week day_of_year dow doy format_datetime
    from_iso8601_date from_iso8601_timestamp from_unixtime last_day_of_month parse_datetime to_char to_date to_iso8601
    to_timestamp to_unixtime week_of_year with_timezone year_of_week
    codepoint format_number from_utf8 hamming_distance levenshtein_distance normalize regexp_count regexp_extract
    regexp_extract_all regexp_like regexp_split soundex split to_hex to_utf8 url_extract_host url_extract_path
    is_finite is_nan try try_cast typeof
    all_match any_match array_distinct array_join array_max array_min array_sort cardinality contains element_at flatten
    map map_keys map_values reduce sequence slice transform unnest
    json_extract json_extract_scalar json_format json_parse json_size"""
)

FUNCTIONS: Mapping[Dialect, frozenset[str]] = {
    "postgres": _SHARED | _POSTGRES,
    "sqlite": _SHARED | _SQLITE,
    "duckdb": _SHARED | _WIDESPREAD | _DUCKDB,
    "mysql": _SHARED | _WIDESPREAD | _MYSQL,
    "trino": _SHARED | _WIDESPREAD | _TRINO,
}
