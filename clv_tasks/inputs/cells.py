"""SQL that reads ids, text and flags. Like dates and numbers, they are null where unreadable.

Each expression tries the ordinary spelling first. DuckDB evaluates a CASE branch only for the rows
that reach it, so a clean file never pays for the regular expressions behind.
"""

import re

from clv_tasks.inputs.sql import literals

EMAIL_KEY_FUNCTION = "clv_email_key"

# How databases, pandas, R and spreadsheets write "nothing".
_NO_VALUE = (
    *("", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n", "-", "(blank)"),
    *("unknown", "guest", "anonymous"),
)
# Among names, Null and Nan are people and NA is Namibia.
_NO_TEXT = ("", "NULL", "null", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "\\N")
_YES = ("true", "t", "yes", "y", "1", "1.0", "x", "ja", "wahr", "oui", "vrai", "si", "sí")
_NO = ("false", "f", "no", "n", "0", "0.0", "nein", "falsch", "non", "faux")


def tidy(cell: str) -> str:
    """With spaces of every kind made single, and without the marks that keep a cell as text."""
    visible = rf"regexp_replace({cell}, '[\x{{200b}}\x{{feff}}]', '', 'g')"
    spaced = rf"trim(regexp_replace({visible}, '[\pZ\p{{Cc}}]+', ' ', 'g'))"
    return rf"""nfc_normalize(regexp_replace({spaced}, '^="(.*)"$|^''([-+=@$\d])', '\1\2'))"""


def is_blank(cell: str) -> str:
    nothing = "|".join(map(re.escape, _NO_VALUE))
    return rf"coalesce(regexp_full_match({cell}, '(?i)[\pZ\s]*(?:{nothing})[\pZ\s]*'), true)"


def text_sql(cell: str) -> str:
    return f"""case
        when {cell} in ({literals(_NO_TEXT)}) then null
        when regexp_full_match({cell}, '\\w+(?:[ .@-]\\w+)*') then {cell}
        else nullif({tidy(cell)}, '') end"""


def code_sql(cell: str) -> str:
    """An id or a postal code: text, less the .0 that it gains by passing through a float."""
    return rf"""case
        when regexp_full_match({cell}, '[\w#-]*\d') then {cell}
        when {is_blank(cell)} then null
        else regexp_replace({tidy(cell)}, '^(\d+)[.,]00?$', '\1') end"""


def customer_sql(cell: str) -> str:
    """An id that a spreadsheet rounded to 1.23457E+11 no longer says who it was."""
    return rf"""case
        when regexp_full_match({cell}, '[\w#-]*\d') then {cell}
        when contains({cell}, '@') then {EMAIL_KEY_FUNCTION}({text_sql(cell)})
        when regexp_full_match(trim({cell}), '\d(?:[.,]\d+)?[eE]\+\d+') then null
        else {code_sql(cell)} end"""


def flag_sql(cell: str) -> str:
    return f"""case
        when lower(trim({cell})) in ({literals(_YES)}) then true
        when lower(trim({cell})) in ({literals(_NO)}) then false end"""
