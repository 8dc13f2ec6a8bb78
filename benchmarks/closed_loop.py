"""Twelve monthly campaigns on the simulated retailer, each list set by what the last ones showed.

    python benchmarks/closed_loop.py [--customers 200000] [--seeds 3]

The forecast, the cut, the holdout and the estimator are the product's. Only the warehouse is left
out: running totals stand in for its features. Profit is the simulator's own truth.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.config.economics import Economics
from clv_tasks.config.lift import LiftSettings
from clv_tasks.config.mailing import MailingSettings
from clv_tasks.mailing.holdout import assign
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.simulation.files import MAIL_EFFECT, MARGIN, PIECE_COST
from clv_tasks.simulation.history import trade
from clv_tasks.simulation.retailer import Retailer
from clv_tasks.targeting.depth import best_depth, incremental_profit
from clv_tasks.targeting.level import total_at
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.targeting.lift.evidence import weigh_evidence
from clv_tasks.targeting.rules import RfmCells
from clv_tasks.targeting.season import RepeatSales
from clv_tasks.targeting.timeline import BaseScores, Known, Snapshot
from clv_tasks.windows import add_months, horizon_weeks

FIRST_DAY = date(2022, 7, 1)
MONTHS = range(24, 36)  # after two years of the retailer's old practice
HORIZON_MONTHS = 3
RFM_DEPTH = 0.30
LIFT, MAILING, ECONOMICS = LiftSettings(), MailingSettings(), Economics()


def day_of(month: int) -> int:
    return (add_months(FIRST_DAY, month) - FIRST_DAY).days


@dataclass
class Shop:
    """One possible history of a retailer. Purchases are net of each customer's usual returns."""

    retailer: Retailer
    purchases: pd.DataFrame
    mailings: pd.DataFrame
    snapshots: dict[int, Snapshot]

    @property
    def return_share(self) -> np.ndarray:
        return self.retailer.people["return_share"].to_numpy()

    def mail(self, customers: np.ndarray, day: int, rng: np.random.Generator) -> None:
        prompted = self.retailer.prompted_purchases(customers, day, rng)
        self.purchases = pd.concat([self.purchases, prompted], ignore_index=True)
        self.mailings = pd.concat(
            [self.mailings, pd.DataFrame({"customer": customers, "day": day})]
        )

    def net_sales(self, start: int, stop: int) -> np.ndarray:
        kept = 1 - self.return_share
        within = self.purchases[self.purchases["day"].between(start, stop - 1)]
        return kept * np.bincount(within["customer"], within["value"], len(kept))

    def features(self, day: int) -> pd.DataFrame:
        known = self.purchases[self.purchases["day"] < day]
        grouped = known.groupby("customer")
        first, last, gross = grouped["day"].min(), grouped["day"].max(), grouped["value"].sum()
        customer_days = np.unique(known["customer"] * day + known["day"])
        purchases = np.bincount(customer_days // day)[first.index]
        net = self.net_sales(0, day)[first.index]
        pieces = np.bincount(
            self.mailings["customer"], self.mailings["day"] < day, first.index[-1] + 1
        )
        return pd.DataFrame(
            {
                "x": purchases - 1,
                "t_x": (last - first) / 7,
                "tenure_weeks": (day - 1 - first) / 7,
                "days_since_last_purchase": day - last,
                "purchases": purchases,
                "mean_order_value": gross / purchases,
                "gross_sales": gross,
                "returns": (gross - net).clip(lower=0),
                "net_sales": net,
                "gross_margin": MARGIN * net,
                "mailing_cost": PIECE_COST * pieces[first.index],
            }
        )

    def snapshot(self, month: int) -> Snapshot:
        """Fitted on what was known at the start of the month. Outcomes are as they stand now."""
        day, end = day_of(month), day_of(month + HORIZON_MONTHS)
        if month not in self.snapshots:
            as_of, features = add_months(FIRST_DAY, month), self.features(day)
            weeks, rate = horizon_weeks(as_of, HORIZON_MONTHS), ECONOMICS.annual_discount_rate
            base = BaseScores(CustomerBaseModel.fit(features), (), weeks, rate)
            window_end = add_months(as_of, HORIZON_MONTHS)
            self.snapshots[month] = Snapshot(as_of, window_end, month, base, base.add_to(features))
        customers = self.snapshots[month].customers
        outcomes = customers.assign(outcome_net_sales=self.net_sales(day, end)[customers.index])
        return replace(self.snapshots[month], customers=outcomes)

    def forecast(self, month: int) -> pd.DataFrame:
        """Pareto/NBD × Gamma/Gamma times the season, best customer first."""
        today = self.snapshot(month)
        known = self.purchases[self.purchases["day"] < day_of(month)]
        log = pd.DataFrame(
            {
                "customer_id": known["customer"],
                "order_date": self.retailer.dates(known["day"].to_numpy()),
                "gross_sales": known["value"],
                "returns": known["value"] * self.return_share[known["customer"]],
            }
        )
        season = total_at(today, RepeatSales.of(log, today.as_of))
        sales = season.factor * today.customers["expected_net_sales"]
        forecast = today.customers[["expected_order_value"]].assign(expected_sales=sales)
        return forecast.sort_values("expected_sales", ascending=False, kind="stable")


@dataclass(frozen=True)
class Choice:
    mailed: np.ndarray
    lift: float = np.nan
    test_pieces: int = 0


Policy = Callable[[Shop, int], Choice]


def true_lift(shop: Shop, month: int, forecast: pd.Series) -> float:
    caused = shop.retailer.true_extra_sales(day_of(month) + MAILING.lead_days)
    return caused[forecast.index].sum() / forecast.sum()


class Product:
    """Starts from `assumed_lift` and learns, or is told the true lift each month if it is None."""

    def __init__(self, assumed_lift: float | None, seed: int, learns: bool = True):
        self.assumed_lift, self.secret, self.learns = assumed_lift, str(seed).encode(), learns
        self.ledger: dict[int, pd.DataFrame] = {}
        self.closed: dict[int, Campaign] = {}

    def __call__(self, shop: Shop, month: int) -> Choice:
        forecast = shop.forecast(month)
        sales = forecast["expected_sales"]
        lift = self.lift(shop, month, sales)
        cut = best_depth(incremental_profit(sales, MARGIN, lift.for_ranked(sales), PIECE_COST))
        draw = assign(forecast.index, cut, MAILING.holdout_share, self.secret, str(month), LIFT)
        rows = forecast.join(draw.set_axis(forecast.index)).query("assigned")
        self.ledger[month] = rows.assign(household=rows.index, cost=PIECE_COST)
        mailed = rows[~rows["holdout"]]
        return Choice(mailed.index.to_numpy(), lift.value, mailed["below_cut"].sum())

    def lift(self, shop: Shop, month: int, forecast: pd.Series) -> Lift:
        if self.assumed_lift is None:
            truth = true_lift(shop, month, forecast)
            return Lift(truth, truth, truth, "assumed")
        if not self.learns:
            return weigh_evidence([], self.assumed_lift, LIFT).lift
        for earlier, rows in self.ledger.items():
            start = day_of(earlier) + MAILING.lead_days
            if earlier not in self.closed and start + LIFT.response_days <= day_of(month):
                sales = shop.net_sales(start, start + LIFT.response_days)[rows.index]
                mail_date = shop.retailer.dates(np.array(start)).item()
                members = rows.assign(response_net_sales=sales)
                self.closed[earlier] = Campaign.from_ledger(str(earlier), mail_date, members)
        return weigh_evidence(list(self.closed.values()), self.assumed_lift, LIFT).lift


def fixed_depth_rfm(shop: Shop, month: int) -> Choice:
    today = shop.snapshot(month)
    known = Known(today, (shop.snapshot(month - HORIZON_MONTHS),), settings=None)
    order = np.argsort(-RfmCells.fit(known).predict(today.customers), kind="stable")
    return Choice(today.customers.index[order[: round(RFM_DEPTH * len(order))]].to_numpy())


def npv_rule(shop: Shop, month: int) -> Choice:
    """Reinartz and Kumar: from the fourth month, stop once the NPV is below one mailing's cost."""
    today = shop.snapshot(month)
    npv = today.base.model.npv_ecm(today.customers, ECONOMICS.annual_discount_rate)
    is_new = today.customers["tenure_weeks"] < 13
    return Choice(today.customers.index[is_new | (npv >= PIECE_COST)].to_numpy())


def open_shop(customers: int, mail_effect: float, seed: int) -> Shop:
    days = day_of(MONTHS.stop)
    # The base keeps growing, and has `customers` by the last campaign.
    ever = round(customers * days / day_of(MONTHS[-1]))
    retailer = Retailer.draw(ever, FIRST_DAY, days, mail_effect, seed)
    purchases, mailings = trade(retailer, day_of(MONTHS.start), 0, np.random.default_rng(seed))
    shop = Shop(retailer, purchases, mailings[["customer", "day"]], {})
    for month in range(MONTHS.start - HORIZON_MONTHS, MONTHS.start + 1):  # shared by all policies
        shop.snapshot(month)
    return shop


def play(start: Shop, policy: Policy, seed: int) -> pd.DataFrame:
    shop, rng = replace(start, snapshots=dict(start.snapshots)), np.random.default_rng([seed, 2])
    months = []
    for month in MONTHS:
        choice, day = policy(shop, month), day_of(month) + MAILING.lead_days
        shop.mail(choice.mailed, day, rng)
        caused, pieces = (
            shop.retailer.true_extra_sales(day)[choice.mailed].sum(),
            len(choice.mailed),
        )
        months.append(
            (choice.lift, pieces, choice.test_pieces, MARGIN * caused - PIECE_COST * pieces)
        )
    return pd.DataFrame(months, columns=["lift", "pieces", "test_pieces", "profit"])


def one_seed(customers: int, seed: int) -> dict[str, pd.DataFrame]:
    shop = open_shop(customers, MAIL_EFFECT, seed)
    told = play(shop, Product(None, seed), seed)
    truth = told["lift"].mean()
    return {
        "Told the true lift": told,
        "Assumed 3× too high": play(shop, Product(3 * truth, seed), seed),
        "Assumed 3× too low": play(shop, Product(truth / 3, seed), seed),
        "3× too high, never updated": play(shop, Product(3 * truth, seed, learns=False), seed),
        "3× too low, never updated": play(shop, Product(truth / 3, seed, learns=False), seed),
        f"RFM cells, top {RFM_DEPTH:.0%}": play(shop, fixed_depth_rfm, seed),
        "The paper's NPV rule": play(shop, npv_rule, seed),
        "No true effect, 0.10 assumed": play(
            open_shop(customers, 0, seed), Product(0.10, seed), seed
        ),
    }


def report(seeds: list[dict[str, pd.DataFrame]]) -> None:
    print(
        "| Policy (simulated) | Lift used, first / last | Pieces, first / last | Test pieces, last "
        "| Profit, all 12 | Profit, last 3 | Share of told (range over seeds) |"
    )
    print("|---" * 7 + "|")
    late = pd.DataFrame([{name: m["profit"].tail(3).sum() for name, m in s.items()} for s in seeds])
    told = late.iloc[:, 0]
    for name in late:
        mean = sum(seed[name] for seed in seeds) / len(seeds)
        first, last, shares = mean.iloc[0], mean.iloc[-1], late[name] / told
        lifts = "" if np.isnan(last.lift) else f"{first.lift:.3f} / {last.lift:.3f}"
        share = f"{late[name].sum() / told.sum():.1%} ({shares.min():.1%} to {shares.max():.1%})"
        print(
            f"| {name} | {lifts} | {first.pieces:,.0f} / {last.pieces:,.0f} "
            f"| {last.test_pieces:,.0f} | {mean.profit.sum():,.0f} | {late[name].mean():,.0f} "
            f"| {'' if name.startswith('No true') else share} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=200_000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    report([one_seed(arguments.customers, seed) for seed in range(arguments.seeds)])
