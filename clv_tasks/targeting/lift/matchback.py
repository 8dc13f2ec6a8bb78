"""What past campaigns earned, beside what crediting them with every order would claim."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from clv_tasks.mailing.holdout import BANDS
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.effect import Effect, measure_lift


@dataclass(frozen=True)
class Matchback:
    """Totals are over the mailed households. An effect is None when there are too few buyers."""

    mailed: int
    held_out: int
    cost: float
    naive_sales: float
    lift: Effect | None = None
    sales: Effect | None = None
    profit: Effect | None = None
    return_on_cost: Effect | None = None


def match_back(campaigns: Sequence[pd.DataFrame], margin: float) -> Matchback:
    totals = sum(c.loc[~c["holdout"], ["cost", "sales", "forecast"]].sum() for c in campaigns)
    cost, naive_sales, forecast = pd.Series(totals).tolist()
    held_out = int(sum(c["holdout"].sum() for c in campaigns))
    mailed = sum(map(len, campaigns)) - held_out
    lift = measure_lift(campaigns)
    if lift is None:
        return Matchback(mailed, held_out, cost, naive_sales)
    sales = Effect(lift.value * forecast, lift.standard_error * forecast)
    profit = Effect(margin * sales.value - cost, abs(margin) * sales.standard_error)
    on_cost = Effect(profit.value / cost, profit.standard_error / cost) if cost else None
    return Matchback(mailed, held_out, cost, naive_sales, lift, sales, profit, on_cost)


def by_campaign(campaigns: Sequence[Campaign], margin: float) -> dict[str, Matchback]:
    return {f"{c.name} ({c.mail_date})": match_back([c.households], margin) for c in campaigns}


def by_band(campaigns: Sequence[Campaign], margin: float) -> dict[str, Matchback]:
    """The test sample is small, so its bands are shown as one."""
    labels = {1: "1 (best)", BANDS + 1: "Below the cut"}
    bands = [c.households["band"].clip(upper=BANDS + 1) for c in campaigns]
    results = {}
    for band in sorted(set().union(*(b.unique() for b in bands))):
        parts = [c.households[b == band] for c, b in zip(campaigns, bands, strict=True)]
        results[labels.get(band, str(band))] = match_back(parts, margin)
    return results


def money_table(heading: str, results: Mapping[str, Matchback]) -> pd.DataFrame:
    rows = []
    for label, result in results.items():
        row = {
            heading: label,
            "Mailed": result.mailed,
            "Held out": result.held_out,
            "Cost": round(result.cost),
            "Naive sales": round(result.naive_sales),
        }
        for name, effect, digits in (
            ("Incremental sales", result.sales, None),
            ("Incremental profit", result.profit, None),
            ("Return on cost", result.return_on_cost, 2),
        ):
            row[name] = effect and round(effect.value, digits)
            row[f"{name} ±"] = effect and round(effect.half_width, digits)
        rows.append(row)
    return pd.DataFrame(rows)


def lift_table(heading: str, results: Mapping[str, Matchback]) -> pd.DataFrame:
    rows = [
        (label, r.lift.value, r.lift.low, r.lift.high) for label, r in results.items() if r.lift
    ]
    return pd.DataFrame(rows, columns=[heading, "Lift", "Low (95%)", "High (95%)"]).round(3)
