"""SQL that reads numbers as books and spreadsheets write them, and the currency beside them."""

from clv_tasks.inputs.cells import tidy
from clv_tasks.inputs.sql import let

MARKS = (".", ",")
_CODES = (
    "USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|CNY|INR|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|TRY|ILS|AED|SAR|ZAR|"
    "MXN|BRL|ARS|CLP|COP|SGD|HKD|TWD|KRW|THB|MYR|IDR|PHP"
)
_CURRENCY = rf"(?i){_CODES}|(?:US|CA|AU|NZ|HK|MX|[ACRS])\$|\p{{Sc}}|kr\.?|zł|Kč|Fr\.|Rs\.?"
_ACCOUNTING_ZERO = r" *(?:\p{Sc} *-|- *\p{Sc}) *"
_LARGEST = 1e15


def number_sql(cell: str, mark: str | None) -> str:
    """`mark` is the decimal mark. Without one, only what reads the same under both is read."""
    plain = {
        ".": cell,
        ",": f"replace(replace({cell}, '.', '!'), ',', '.')",
        None: f"replace({cell}, '.', '!')",
    }
    ordinary = f"try_cast({plain[mark]} as double)"
    dot, comma = (_decorated_sql(each) for each in MARKS)
    decorated = {".": dot, ",": comma, None: f"case when {dot} = {comma} then {dot} end"}[mark]
    bare = f"trim(translate(regexp_replace({tidy(cell)}, '{_CURRENCY}', ' '), '−–', '--'))"
    return f"""case
        when abs({ordinary}) < {_LARGEST} then {ordinary}
        when {cell} is null then null
        when regexp_full_match({cell}, '{_ACCOUNTING_ZERO}') then 0
        else {let("bare", bare, decorated)} end"""


def _decorated_sql(mark: str) -> str:
    """Reads `bare`, which is 1,149.00, (33.62), 1 149,00 or 33.62-. Groups of two are India's."""
    group = "[, ''’]" if mark == "." else "[. ''’]"
    whole = rf"\d{{1,15}}|[1-9]\d{{0,2}}(?:{group}\d{{2,3}}){{0,3}}{group}\d{{3}}"
    digits = rf" *(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+) *"
    size = f"replace(regexp_replace(bare, '[^0-9{mark}]', '', 'g'), ',', '.')::double"
    return rf"""case
        when regexp_full_match(bare, '\+?{digits}') then {size}
        when regexp_full_match(bare, '-{digits}|{digits}-|\({digits}\)') then -{size} end"""


def currency_sql(amount: str) -> str:
    return f"""case when try_cast({amount} as double) is null
        then nullif(regexp_extract({amount}, '{_CURRENCY}'), '') end"""


def currency_code(written: str) -> str:
    """A bare $ counts as USD, so beside CAD it takes a rate to say that they are the same."""
    signs = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
    return signs.get(written.upper(), written.upper())
