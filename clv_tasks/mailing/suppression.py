"""Who must not be mailed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clv_tasks.identity import email_key, keyed_hash
from clv_tasks.mailing.households import address_keys, address_parts, keys_of
from clv_tasks.mailing.text import TEXT, is_among, joined, mapped, positions, text_column

# More accounts than this on one e-mail is a till's placeholder, not one person.
MAX_ACCOUNTS_PER_EMAIL = 10
_LONGEST_ADDRESS = 120

# Whatever else a row's reason says, or if it says nothing, the row is an opt-out.
_REASON_PATTERNS = {
    "deceased": "deceas|dead|died|death",
    "undeliverable": "undeliver|return|gone.?away|moved|nixie|vacant|(?:bad|invalid).?address",
}


def suppressed(
    contacts: pd.DataFrame,
    suppressions: pd.DataFrame,
    erasures: set[str],
    secret: bytes,
    parts: pd.DataFrame | None = None,
) -> pd.Series:
    """`erased`, `deceased`, `opted_out` or `undeliverable` for each contact; NaN if clear.

    A suppression covers everyone at the person's address, since people come back under new ids.
    So `contacts` should be all known contacts, not just those about to be mailed. `parts` is
    their `address_parts`, for a caller that has them already.
    """
    people = _identifiers(contacts, parts)
    listed = _identifiers(suppressions)
    kinds = _reason_kinds(suppressions)
    reasons = pd.Series(np.nan, index=contacts.index, dtype=TEXT)
    for kind in ("undeliverable", "opted_out", "deceased"):  # the gravest is written last
        rows = listed[kinds == kind]
        if len(rows):
            accounts = _accounts(people, rows, secret)
            reasons = reasons.mask(accounts | _lives_at(people, rows, people[accounts]), kind)
    if erasures:
        erased = erased_people(contacts, erasures, secret).to_numpy()
        marked = _is_marked(keys_of(people), "address", erasures, secret)
        reasons = reasons.mask(erased | marked | _lives_at(people, people[erased]), "erased")
    return reasons


def profiling_objectors(
    contacts: pd.DataFrame, suppressions: pd.DataFrame, secret: bytes
) -> set[str]:
    """The ids to leave unscored: those of suppressions whose reason mentions profiling."""
    objects = text_column(suppressions, "reason").str.contains("profil", case=False, na=False)
    if not objects.any():
        return set()
    people, rows = _identifiers(contacts), _identifiers(suppressions[objects])
    # A housemate has not objected, unless the address is all that the objection gives.
    anonymous = rows[rows["customer_id"].isna() & rows["email"].isna()]
    found = _accounts(people, rows, secret) | _lives_at(people, anonymous)
    return {*people["customer_id"][found], *_listed_ids(rows, secret)}


def erasure_markers(
    secret: bytes, customer_id: str, contact_row: Mapping[Any, Any] | pd.Series | None
) -> list[str]:
    """Keyed hashes by which a forgotten person is known if a later export brings them back."""
    markers = [keyed_hash(secret, "id", customer_id)]
    if contact_row is not None:
        contact = pd.DataFrame([dict(contact_row)])
        markers += [email_key(secret, email) for email in _emails(contact).dropna()]
        markers += [keyed_hash(secret, "address", key) for key in address_keys(contact).dropna()]
    return markers


def erased_people(contacts: pd.DataFrame, erasures: set[str], secret: bytes) -> pd.Series:
    """True where the id or e-mail was forgotten. An address alone may be someone else's."""
    if not erasures:
        return pd.Series(False, index=contacts.index)
    ids = contacts["customer_id"].astype(TEXT)
    # Where the e-mail is the customer key, the id is the e-mail's marker itself.
    erased = is_among(ids, pd.Series(list(erasures))) | _is_marked(ids, "id", erasures, secret)
    erased |= _is_marked(_personal(_emails(contacts)), "email", erasures, secret)
    return pd.Series(erased, index=contacts.index)


def _identifiers(frame: pd.DataFrame, parts: pd.DataFrame | None = None) -> pd.DataFrame:
    parts = address_parts(frame) if parts is None else parts
    return parts.assign(customer_id=text_column(frame, "customer_id"), email=_emails(frame))


def _emails(frame: pd.DataFrame) -> pd.Series:
    emails = text_column(frame, "email").str.lower()
    return emails.where(emails.str.contains("@", regex=False, na=False))


def _personal(emails: pd.Series) -> pd.Series:
    first = positions(emails, emails) + 1
    return emails.where(np.bincount(first)[first] <= MAX_ACCOUNTS_PER_EMAIL)


def _reason_kinds(suppressions: pd.DataFrame) -> np.ndarray:
    reasons = text_column(suppressions, "reason").str.lower()
    matches = [reasons.str.contains(pattern, na=False) for pattern in _REASON_PATTERNS.values()]
    return np.select(matches, list(_REASON_PATTERNS), "opted_out")


def _listed_ids(rows: pd.DataFrame, secret: bytes) -> pd.Series:
    """The rows' ids, and the ids that their e-mails have where the e-mail is the customer key."""
    keys = mapped(rows["email"], lambda email: email_key(secret, email))
    return pd.concat([rows["customer_id"], keys]).dropna()


def _accounts(people: pd.DataFrame, rows: pd.DataFrame, secret: bytes) -> np.ndarray:
    """The accounts that the rows name, and other accounts with the same e-mail."""
    emails = people["email"]
    named = is_among(people["customer_id"], _listed_ids(rows, secret))
    same_email = np.array(is_among(emails, emails[named]))
    same_email[same_email] = _personal(emails[same_email]).notna()
    return named | same_email | is_among(emails, rows["email"])


def _lives_at(people: pd.DataFrame, *places: pd.DataFrame) -> np.ndarray:
    """The same street line, and the same postal code, or failing that the same city.

    A listed address with neither matches that street line anywhere: a lost sale costs less than
    a broken promise.
    """
    listed = pd.concat(places)
    found = np.array(is_among(people["street"], listed["street"]))
    near = people[found]
    uncoded = listed[listed["postal_code"].isna()]
    placeless = uncoded["street"][uncoded["city"].isna()].dropna()

    def shares(place: str, rows: pd.DataFrame) -> np.ndarray:
        columns = ["street", place]
        return is_among(*(joined([side[name] for name in columns], "|") for side in (near, rows)))

    found[found] = (
        shares("postal_code", listed)
        | shares("city", uncoded)
        | (shares("city", listed) & near["postal_code"].isna().to_numpy())
        | is_among(near["street"], placeless)
    )
    return found | _starts_a_line(people, placeless) if len(placeless) else found


def _starts_a_line(people: pd.DataFrame, lines: pd.Series) -> np.ndarray:
    """For whole addresses in one cell, such as `12 Main St, Springfield, MA 01234`."""
    lengths = range(1, min(lines.str.len().max(), _LONGEST_ADDRESS) + 1)
    found = np.zeros(len(people), dtype=bool)
    starts = pd.concat([lines.str[:length].drop_duplicates() for length in lengths])
    for place in ("city", "postal_code"):
        found |= is_among(joined([people["street"], people[place]], ""), starts)
    return found


def _is_marked(values: pd.Series, kind: str, erasures: set[str], secret: bytes) -> np.ndarray:
    hashes = mapped(values, lambda value: keyed_hash(secret, kind, value))
    return is_among(hashes, pd.Series(list(erasures)))
