"""Which addresses are the same letterbox.

The keys are for comparing only; the vendor gets each address as the user wrote it. Ledgers keep
hashes of these keys, so a change to the rules here makes old erasure markers miss.
"""

import re
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clv_tasks.identity import keyed_hash
from clv_tasks.mailing.text import (
    coalesced,
    joined,
    map_distinct,
    mapped,
    text_column,
    to_arrow,
    to_series,
)

# Each group is a standard form, then the spellings that mean the same.
_SPELLINGS = """
    # apt apartment appt unit suite ste flat room rm no nr num number, st street str saint,
    ave avenue av, rd road, dr drive, ln lane, blvd boulevard boul bd, ct court, pl place,
    ter terrace terr, cir circle, hwy highway, pkwy parkway pky, sq square, trl trail,
    cres crescent, cl close, gdns gardens, gr grove, aly alley, plz plaza, way wy, rte route rt,
    expy expressway, fwy freeway, tpke turnpike, xing crossing, hts heights, ctr center centre,
    cv cove, pt point, rdg ridge, mt mount, ft fort, bldg building, fl floor flr,
    n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest,
    p post, o office, pobox pob, 1. first, 2. second, 3. third, 4. fourth, 5. fifth, 6. sixth,
    7. seventh, 8. eighth, 9. ninth, 10. tenth
"""
_STANDARD = {word: group.split()[0] for group in _SPELLINGS.split(",") for word in group.split()}
_ACCENTS = re.compile("[\u0300-\u036f]")
_PIECES = re.compile(r"0*(\d+)(?:(?:st|nd|rd|th)\b)?|(#|[^\W\d_]+)")
_GERMAN_STREET = re.compile("str(asse)?$")
_PLACEHOLDERS = ["", "na", "none", "null", "unknown"]


def address_parts(frame: pd.DataFrame) -> pd.DataFrame:
    """`street`, `postal_code` and `city` in normal form, each NaN where it is not known."""
    lines = [text_column(frame, name).fillna("") for name in ("address1", "address2")]
    # "Flat 4, 12 Main St" is "12 Main St Flat 4", which is also written "12 Main St 4".
    street = pc.replace_substring_regex(
        _normal_words(joined(lines, " ")), r"^#+([0-9]+\.[a-z]?|[a-z])([0-9].*)$", r"\2\1"
    )
    parts = {
        "street": pc.replace_substring(street, "#", ""),
        "postal_code": map_distinct(to_arrow(text_column(frame, "postal_code")), _normal_postcode),
        "city": _normal_words(text_column(frame, "city").fillna("")),
    }
    for name, values in parts.items():
        known = pc.if_else(pc.is_in(values, pa.array(_PLACEHOLDERS)), None, values)
        parts[name] = to_series(known, frame.index)
    return pd.DataFrame(parts)


def keys_of(parts: pd.DataFrame) -> pd.Series:
    """The country is left out, because do-not-mail files seldom have one."""
    return joined([parts["street"], coalesced(parts["postal_code"], parts["city"])], "|")


def address_keys(frame: pd.DataFrame) -> pd.Series:
    """Equal for `12 Main St Apt 4` and `12 MAIN STREET #4`. NaN without a street and a place."""
    return keys_of(address_parts(frame))


def household_keys(customer_ids: pd.Series, addresses: pd.Series) -> pd.Series:
    """Someone without an address key is a household of one."""
    return coalesced(addresses, "id:" + customer_ids)


def household_hashes(keys: pd.Series, secret: bytes) -> pd.Series:
    """How the ledger knows a household without holding its address."""
    return mapped(keys, lambda key: keyed_hash(secret, "household", key))


def _normal_words(lines: pd.Series) -> pa.Array:
    """A million addresses have few distinct words, so each is normalised only once."""
    words = pc.utf8_split_whitespace(to_arrow(lines))
    normal = pa.ListArray.from_arrays(words.offsets, map_distinct(words.values, _normal_word))
    return pc.binary_join(normal, pa.scalar("", pa.large_string()))


def _normal_word(word: str) -> str:
    """Spaces are dropped later, so a dot ends each number: 1 23rd St is not 12 3rd St."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return "".join(
        f"{number}." if number else _STANDARD.get(letters) or _GERMAN_STREET.sub("st", letters)
        for number, letters in _PIECES.findall(plain)
    )


def _normal_postcode(code: str) -> str:
    """ZIP+4 is its ZIP code, and 01234 is the 1234 or 1234.0 that a spreadsheet made of it."""
    plain = "".join(filter(str.isalnum, code.removesuffix(".0").casefold()))
    return (plain[:-4] if len(plain) in (8, 9) and plain.isdigit() else plain).lstrip("0")
