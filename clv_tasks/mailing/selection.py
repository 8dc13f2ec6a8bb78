"""From scored customers to the pieces of one campaign."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clv_tasks.config.settings import Settings
from clv_tasks.errors import ClvError
from clv_tasks.mailing import holdout
from clv_tasks.mailing.eligibility import (
    Restrictions,
    is_abroad,
    is_incomplete,
    is_resting,
    postal_fields,
)
from clv_tasks.mailing.households import address_parts, household_hashes, household_keys, keys_of
from clv_tasks.mailing.layout import POSTAL_FIELDS, find_misfits
from clv_tasks.mailing.seeds import blend_in, seed_contacts
from clv_tasks.mailing.suppression import suppressed
from clv_tasks.mailing.text import TEXT, is_among, positions, text_column
from clv_tasks.targeting.depth import best_depth, incremental_profit
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.targeting.ranking import rank_order
from clv_tasks.windows import RunDates


@dataclass(frozen=True)
class Selection:
    reasons: pd.Series  # for each row of the forecast, a key of waterfall.REASONS
    candidates: pd.DataFrame  # one addressee for each eligible household, best first
    assignments: pd.DataFrame  # the ledger's rows
    pieces: pd.DataFrame  # in file order, seeds included
    skipped_misfits: pd.DataFrame
    has_addresses: bool


def select(
    forecast: pd.DataFrame,
    contacts: pd.DataFrame,
    restrictions: Restrictions,
    lift: Lift,
    settings: Settings,
    dates: RunDates,
    secret: bytes,
) -> Selection:
    """`contacts` needs only a `customer_id` column, and may have no rows."""
    forecast = forecast.reset_index(drop=True)
    has_addresses = bool(text_column(contacts, "address1").notna().any())
    people, seeds = _people(forecast, contacts, has_addresses, restrictions, settings, secret)
    barred, misfits = _barred(people, has_addresses, restrictions, settings, dates, secret)
    # From here on, row i of `scored` is row i of the forecast.
    scored, reasons = people.iloc[: len(forecast)], barred.iloc[: len(forecast)].copy()

    seeded = scored["household"][is_among(scored["customer_id"], seeds["customer_id"])]
    has_seed = is_among(scored["household"], pd.concat([seeds["household"], seeded]))
    is_open = reasons.isna().to_numpy() & ~has_seed
    candidates = _candidates(forecast, scored["household"], is_open, lift, settings)
    candidates = _assigned(candidates, len(seeds), settings, dates, secret)
    reasons.iloc[candidates.index] = _outcomes(candidates)

    assigned = candidates[candidates["assigned"]]
    hashes = household_hashes(assigned["household"], secret)
    mailed = assigned.assign(household=hashes)[~assigned["holdout"]]
    printed = ["customer_id", *(POSTAL_FIELDS if has_addresses else ()), "email"]
    pieces = scored.loc[mailed.index, printed].join(mailed[["key_code", "household"]])
    seeds = seeds.assign(household=household_hashes(seeds["household"], secret))
    return Selection(
        reasons=reasons.fillna("same_household"),
        candidates=candidates,
        assignments=_ledger_rows(forecast, scored["household"], assigned, hashes, settings),
        pieces=_in_file_order(pieces, blend_in(seeds, pieces)),
        skipped_misfits=misfits[misfits.index < len(forecast)],
        has_addresses=has_addresses,
    )


def _people(
    forecast: pd.DataFrame,
    contacts: pd.DataFrame,
    has_addresses: bool,
    restrictions: Restrictions,
    settings: Settings,
    secret: bytes,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scored customers followed by all other contacts, and the seeds that are not suppressed.

    A contact with no score still matters: their opt-out or recent mailing covers their address.
    """
    contact_ids = contacts["customer_id"].astype(TEXT)
    others = contact_ids[~is_among(contact_ids, forecast["customer_id"])]
    ids = pd.concat([forecast["customer_id"].astype(TEXT), others], ignore_index=True)
    seeds = seed_contacts(settings.mailing.seeds, ids, has_addresses, secret)
    known = contacts.reset_index(drop=True).reindex(positions(ids, contact_ids))
    known = known.reset_index(drop=True)
    people = postal_fields(known).assign(customer_id=ids, email=text_column(known, "email"))

    everyone = pd.concat([people, seeds[people.columns]], ignore_index=True)
    parts = address_parts(everyone)
    reasons = suppressed(everyone, restrictions.suppressions, restrictions.erasures, secret, parts)
    people = people.assign(address=keys_of(parts), suppression=reasons)
    people["household"] = household_keys(ids, people["address"])
    return people, seeds[reasons.iloc[len(people) :].isna().to_numpy()]


def _barred(
    people: pd.DataFrame,
    has_addresses: bool,
    restrictions: Restrictions,
    settings: Settings,
    dates: RunDates,
    secret: bytes,
) -> tuple[pd.Series, pd.DataFrame]:
    """The first rule that bars each person, and the values that the layout cannot hold."""
    mailing = settings.mailing
    rules = {
        "incomplete_address": has_addresses & is_incomplete(people, mailing.required_fields),
        "country_not_allowed": is_abroad(people, mailing.countries),
        "resting": is_resting(people, restrictions.mailings, dates.mail_date, mailing, secret),
    }
    reasons = people["suppression"]
    for reason, applies in rules.items():
        reasons = reasons.mask(reasons.isna() & applies, reason)
    misfits = pd.DataFrame(columns=["column", "problem"], index=people.index[:0])
    if mailing.layout.misfits == "skip":
        # Before the draw, so that the mailed and the held out are filtered alike.
        misfits = find_misfits(people[reasons.isna()].assign(key_code=""), mailing.layout)
        reasons = reasons.mask(people.index.isin(misfits.index), "does_not_fit_layout")
    return reasons, misfits.assign(customer_id=people["customer_id"].take(misfits.index).array)


def _candidates(
    forecast: pd.DataFrame,
    households: pd.Series,
    is_open: np.ndarray,
    lift: Lift,
    settings: Settings,
) -> pd.DataFrame:
    """The best open customer of each household, in the order in which they are taken."""
    order = rank_order(forecast["score"], forecast["customer_id"], settings.seed)
    order = order[is_open[order]]
    order = order[~households.take(order).duplicated().to_numpy()]
    best = forecast[["customer_id", "expected_sales", "margin_rate"]].assign(household=households)
    best["lift"] = lift.for_ranked(best["expected_sales"])
    best["incremental_profit"] = incremental_profit(
        best["expected_sales"], best["margin_rate"], best["lift"], settings.economics.piece_cost
    )
    # Margin and lift can differ by customer, so a high rank is no promise that a piece pays.
    loses = best["incremental_profit"].to_numpy()[order] <= 0
    return best.take(order[np.argsort(loses, kind="stable")])


def _assigned(
    candidates: pd.DataFrame, seeds: int, settings: Settings, dates: RunDates, secret: bytes
) -> pd.DataFrame:
    mailing = settings.mailing
    limit = mailing.piece_limit(settings.economics.piece_cost)
    if limit is not None and 0 < limit <= seeds:
        raise ClvError(
            f"mailing.budget and mailing.max_pieces allow {limit} pieces, and the seeds alone take "
            f"{seeds}. Raise the limit or list fewer seeds."
        )
    draw = holdout.assign(
        candidates["household"],
        best_depth(candidates["incremental_profit"].to_numpy()),
        mailing.holdout_share,
        secret,
        dates.campaign,
        settings.lift,
        None if limit is None else max(limit - seeds, 0),
    ).set_axis(candidates.index)
    bands, band_of_row = np.unique(draw["band"], return_inverse=True)
    yy, mm = f"{dates.mail_date:%y}", f"{dates.mail_date:%m}"
    codes = [
        mailing.key_code.format(campaign=dates.campaign, segment=band, yy=yy, mm=mm)
        for band in bands
    ]
    draw["key_code"] = pd.array(codes, dtype=TEXT).take(band_of_row)
    return pd.concat([candidates, draw], axis="columns")


def _outcomes(candidates: pd.DataFrame) -> pd.api.extensions.ExtensionArray:
    conditions = {
        "holdout": candidates["holdout"],
        "test_below_cut": candidates["assigned"] & candidates["below_cut"],
        "selected": candidates["assigned"],
        "over_limit": candidates["incremental_profit"] > 0,
        "unprofitable": np.ones(len(candidates), dtype=bool),
    }
    first_met = np.argmax(list(conditions.values()), axis=0)
    return pd.array(list(conditions), dtype=TEXT).take(first_met)


def _ledger_rows(
    forecast: pd.DataFrame,
    households: pd.Series,
    assigned: pd.DataFrame,
    hashes: pd.Series,
    settings: Settings,
) -> pd.DataFrame:
    """Every scored member of an assigned household, since any of them may answer the piece."""
    position = positions(households, assigned["household"])
    members = forecast.loc[position >= 0, ["customer_id", "expected_sales", "expected_order_value"]]
    draw = assigned[["holdout", "below_cut", "band", "probability", "key_code"]]
    draw = draw.assign(household=hashes).take(position[position >= 0])
    rows = pd.concat([members, draw.set_axis(members.index)], axis="columns")
    rows["is_addressee"] = members.index == draw.index
    # A held-out addressee carries the cost too. Otherwise next month's features would tell the
    # two groups apart.
    rows["cost"] = rows["is_addressee"] * settings.economics.piece_cost
    return rows.reset_index(drop=True)


def _in_file_order(pieces: pd.DataFrame, seeds: pd.DataFrame) -> pd.DataFrame:
    """By place, which gives away neither the ranking nor the seeds."""
    rows = pd.concat([pieces.assign(is_seed=False), seeds.assign(is_seed=True)], ignore_index=True)
    keys = [name for name in ("postal_code", "customer_id") if name in rows]
    order = pc.sort_indices(pa.table(rows[keys]), [(name, "ascending") for name in keys])
    return rows.take(order.to_numpy()).reset_index(drop=True)
