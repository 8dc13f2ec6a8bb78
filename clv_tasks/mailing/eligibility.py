"""Who may be mailed at all, before profit is considered."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd
import pycountry

from clv_tasks.config.mailing import MailingSettings
from clv_tasks.errors import ClvError
from clv_tasks.mailing.households import household_hashes
from clv_tasks.mailing.layout import POSTAL_FIELDS
from clv_tasks.mailing.text import coalesced, is_among, joined, mapped, text_column

# What people write that ISO 3166 does not list.
_COUNTRY_ALIASES = {
    **dict.fromkeys(["uk", "great britain", "england", "scotland", "wales"], "GB"),
    **{"northern ireland": "GB", "eire": "IE", "republic of ireland": "IE", "holland": "NL"},
}


@dataclass(frozen=True)
class Restrictions:
    """What is known about customers that can keep them off a list."""

    suppressions: pd.DataFrame = field(default_factory=pd.DataFrame)
    erasures: set[str] = field(default_factory=set)
    # Other campaigns: customer_id, mail_date, and the hashed household where the ledger has it.
    mailings: pd.DataFrame = field(default_factory=pd.DataFrame)


def postal_fields(contacts: pd.DataFrame) -> pd.DataFrame:
    """Every printable field, with `name` made from its parts where it is not given."""
    fields = pd.DataFrame({name: text_column(contacts, name) for name in POSTAL_FIELDS})
    parts = [fields["first_name"].fillna(""), fields["last_name"].fillna("")]
    full_name = joined(parts, " ").str.strip()
    return fields.assign(name=coalesced(fields["name"], full_name.mask(full_name == "")))


def is_incomplete(people: pd.DataFrame, required: tuple[str, ...] | None) -> np.ndarray:
    """By default a piece needs a name or company, a city and a postal code, if anyone has one."""
    if required is None:
        named = people["name"].notna() | people["company"].notna()
        usual = [named, people["city"].notna(), people["postal_code"].notna()]
        present = [has for has in usual if has.any()]
    else:
        present = [people[name].notna() for name in required]
    return ~np.all([people["address1"].notna(), people["address"].notna(), *present], axis=0)


def is_abroad(people: pd.DataFrame, allowed: tuple[str, ...] | None) -> np.ndarray:
    """A blank country is a domestic address."""
    if allowed is None:
        return np.zeros(len(people), dtype=bool)
    countries = text_column(people, "country")
    written = set(countries.dropna().unique())
    known = {country.alpha_2 for country in pycountry.countries} | set(map(_country_code, written))
    if unknown := [name for name in allowed if _country_code(name) not in known]:
        raise ClvError(
            f"mailing.countries has {', '.join(unknown)}, which is not a country's name or code. "
            "Use a two-letter code such as US or GB."
        )
    codes = pd.Series([_country_code(name) for name in allowed])
    return countries.notna().to_numpy() & ~is_among(mapped(countries, _country_code), codes)


def is_resting(
    people: pd.DataFrame,
    mailings: pd.DataFrame,
    mail_date: date,
    settings: MailingSettings,
    secret: bytes,
) -> np.ndarray:
    """Whether anyone in the household has another mailing too close to this one, on either side."""
    if mailings.empty:
        return np.zeros(len(people), dtype=bool)
    days_apart = (pd.to_datetime(mailings["mail_date"]) - pd.Timestamp(mail_date)).dt.days.abs()
    near = mailings[days_apart < settings.rest_days]
    households = people["household"]
    resting = is_among(households, households[is_among(people["customer_id"], near["customer_id"])])
    # The ledger also knows letterboxes whose addressee has since moved or left the export.
    if len(hashes := text_column(near, "household").dropna()):
        resting |= is_among(household_hashes(households.mask(resting), secret), hashes)
    return resting


def _country_code(written: str) -> str:
    """`USA`, `U.S.` and `United States` are `US`. What is not a known country stays as it is."""
    name = written.casefold().replace(".", "").strip().removeprefix("the ")
    try:
        return _COUNTRY_ALIASES.get(name) or str(pycountry.countries.lookup(name).alpha_2)
    except LookupError:
        return name
