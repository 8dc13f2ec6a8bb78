"""Seed addresses, dressed so that a vendor cannot tell them from customers."""

import random
import re
import string

import numpy as np
import pandas as pd

from clv_tasks.config.mailing import Seed
from clv_tasks.errors import ClvError
from clv_tasks.identity import keyed_hash
from clv_tasks.mailing.eligibility import postal_fields
from clv_tasks.mailing.households import address_keys, household_keys
from clv_tasks.mailing.layout import POSTAL_FIELDS
from clv_tasks.mailing.text import is_among, text_column

_TRIES = 20


def seed_contacts(
    seeds: tuple[Seed, ...], customer_ids: pd.Series, has_addresses: bool, secret: bytes
) -> pd.DataFrame:
    """The seeds as rows of contacts, each with an id shaped like the customers' ids."""
    given = pd.DataFrame([seed.model_dump() for seed in seeds], columns=list(Seed.model_fields))
    rows = postal_fields(given).assign(email=text_column(given, "email"))
    ids = text_column(given, "customer_id")
    if not has_addresses and ids.isna().any():
        raise ClvError(
            "The list holds ids only, so the vendor could not address mailing.seeds. Give each "
            "seed the customer_id of an account of your own, or declare inputs.customers."
        )
    addresses = address_keys(rows)
    for position in np.flatnonzero(ids.isna()):
        draw = random.Random(keyed_hash(secret, "seed", str(addresses[position])))
        ids[position] = _unused_id(customer_ids, ids, draw)
    rows = rows.assign(customer_id=ids, household=household_keys(ids, addresses))
    return rows.drop_duplicates("household").drop_duplicates("customer_id")


def blend_in(seeds: pd.DataFrame, pieces: pd.DataFrame) -> pd.DataFrame:
    """Each seed takes the key code of some piece, and fills the same columns as customers do."""
    if pieces.empty or seeds.empty:
        return pieces.iloc[:0]
    models = pieces.iloc[(np.arange(len(seeds)) * 2 + 1) * len(pieces) // (2 * len(seeds))]
    blended = seeds.assign(key_code=models["key_code"].to_numpy())
    for name in ("first_name", "last_name"):
        if name in pieces and pieces[name].isna().all():
            blended[name] = None
    if set(POSTAL_FIELDS) <= set(pieces):
        usual = pieces["country"].mode(dropna=False).dropna()
        if len(usual):
            blended["country"] = blended["country"].fillna(usual.iloc[0])
    return blended[pieces.columns].astype(pieces.dtypes)


def _unused_id(customer_ids: pd.Series, seed_ids: pd.Series, draw: random.Random) -> str:
    """A customer's id with its last few digits drawn anew; longer only if those are all taken."""
    model, digits = customer_ids.max(), 2
    while True:
        # The first digit stays, so that no id gains a leading zero.
        places = [digit.start() for digit in re.finditer(r"\d", model)][1:]
        options = pd.Series([_redrawn(model, places[-digits:], draw) for _ in range(_TRIES)])
        taken = {*customer_ids[is_among(customer_ids, options)], *seed_ids.dropna()}
        if free := [option for option in options if option not in taken]:
            return str(free[0])
        if digits >= len(places):
            model += draw.choice(string.digits)
        digits += 1


def _redrawn(model: str, places: list[int], draw: random.Random) -> str:
    return "".join(draw.choice(string.digits) if i in places else c for i, c in enumerate(model))
