"""SQL that reads dates. A timestamp counts on the day written, unless a time zone is given."""

import re
from datetime import datetime

from clv_tasks.inputs.cells import tidy
from clv_tasks.inputs.sql import let, literal, literals

# The ways to read 03/04/25. A column's own values, or the user, must settle on one.
NUMERIC_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d")

_SEPARATORS = "[-/., ]+"
_TIME = r"(?:[ ,t_]+(?:at |- )?| ?)\b\d{1,2}:\d\d.*$|t\d\d:?\d\d.*$"
_ZONED = r"(?i):\d\d(?:\.\d+)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?) *$"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_UNAMBIGUOUS = (
    "%Y %m %d",
    *(
        order.format(month=month, year=year)
        for order in ("%d {month} {year}", "{month} %d {year}", "%d{month}{year}")
        for month in ("%b", "%B")
        for year in ("%y", "%Y")
    ),
    "%Y %b %d",
)


def date_sql(cell: str, date_format: str | None, time_zone: str | None) -> str:
    # The cast would read 03/04/26 as the year 3, which is_real turns down.
    iso = f"try_cast({cell} as date)"
    others = f"coalesce({_counted_sql(cell, time_zone)}, {_spelt_sql(cell, _UNAMBIGUOUS)})"
    day = f"case when {is_real(iso)} then {iso} when {cell} is not null then {others} end"
    if date_format:
        day = f"coalesce({formatted_sql(cell, date_format)}, {day})"
    if time_zone:
        instant = rf"try_cast(regexp_replace(upper(trim({cell})), ' ([-+Z])', '\1') as timestamptz)"
        local = real_or_null(local_day_sql(instant, time_zone))
        day = f"if(regexp_matches({cell}, '{_ZONED}'), {local}, {day})"
    return day


def formatted_sql(cell: str, date_format: str) -> str:
    """Any separator stands for any other, and a time of day may follow."""
    day_format = re.split(r"[ T,]*%-?[HIT]", date_format)[0]
    spaced = re.sub(_SEPARATORS, " ", day_format.replace("%-", "%"))
    formats = (spaced.replace("%Y", "%y"), spaced)
    ordinary = f"try_strptime(split_part({cell}, ' ', 1), {literal(day_format)})::date"
    return f"case when {is_real(ordinary)} then {ordinary} else {_spelt_sql(cell, formats)} end"


def is_real(day: str) -> str:
    """1900-01-01, 1970-01-01 and 9999-12-31 are what systems write when they have no date."""
    return f"{day} between date '1970-01-02' and date '2199-12-31'"


def real_or_null(day: str) -> str:
    return let("parsed_day", day, f"if({is_real('parsed_day')}, parsed_day, null)")


def local_day_sql(instant: str, time_zone: str) -> str:
    if time_zone[0] not in "+-":
        return f"timezone({literal(time_zone)}, {instant})::date"
    offset = datetime.strptime(time_zone, "%z").utcoffset()
    seconds = int(offset.total_seconds()) if offset else 0
    return f"(timezone('UTC', {instant}) + to_seconds({seconds}))::date"


def _spelt_sql(cell: str, formats: tuple[str, ...]) -> str:
    words = f"regexp_replace(lower({tidy(cell)}), '{_TIME}|{_WEEKDAY}', '', 'g')"
    words = rf"regexp_replace({words}, '(\d)(?:st|nd|rd|th)(?: of)?\b|(sep)t\b', '\1\2', 'g')"
    words = f"trim(regexp_replace({words}, '{_SEPARATORS}', ' ', 'g'))"
    return real_or_null(f"try_strptime({words}, [{literals(formats)}])::date")


def _counted_sql(cell: str, time_zone: str | None) -> str:
    """20260105, a spreadsheet's day number, or Unix time in seconds or milliseconds."""
    digits = f"trim({cell})"
    instant = f"to_timestamp(left({digits}, 10)::bigint)"
    return rf"""case
        when regexp_full_match({digits}, '(?:19[89]|20\d)\d{{5}}(?:\d{{6}}|\.0)?')
            then try_strptime(left({digits}, 8), '%Y%m%d')::date
        when regexp_full_match({digits}, '[3-5]\d{{4}}(?:[.,]\d+)?')
            then date '1899-12-30' + left({digits}, 5)::integer
        when regexp_full_match({digits}, '1\d{{9}}(?:\d{{3}})?(?:\.\d+)?')
            then {local_day_sql(instant, time_zone or "UTC")} end"""
