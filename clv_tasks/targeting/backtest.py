"""Each policy at several past dates, refitted with only what was known then."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.targeting.margins import margin_rates, overall_margin_rate
from clv_tasks.targeting.policies import POLICIES
from clv_tasks.targeting.ranking import rank_order
from clv_tasks.targeting.timeline import MIN_BUYERS, Snapshot, Timeline

COLUMNS = ["as_of_date", "policy", "depth", "customers", "revenue", "profit"]
YARDSTICKS = {
    "random": "Random names",
    "mail_everyone": "Mail everyone",
    "current_selection": "Your own selection",
}


@dataclass(frozen=True)
class Trial:
    """One past date: each policy's ranking, and what the customers then did."""

    as_of: date
    outcomes: pd.DataFrame  # customer_id, revenue, profit (selection profit), was_mailed
    scores: dict[str, np.ndarray]
    orders: dict[str, np.ndarray]

    def top(self, policy: str, depth: float) -> np.ndarray:
        return self.orders[policy][: max(1, round(depth * len(self.outcomes)))]

    @property
    def mailed(self) -> np.ndarray:
        """The rows that the mailings table shows as chosen in the month from this date."""
        return np.flatnonzero(self.outcomes["was_mailed"])

    def totals(self, rows: np.ndarray) -> dict[str, float]:
        sums = {name: self.outcomes[name].to_numpy()[rows].sum() for name in ("revenue", "profit")}
        return {"customers": len(rows), **sums}


def backtest_snapshots(timeline: Timeline) -> list[Snapshot]:
    """The latest closed windows, end to end, that each had a closed window to learn from."""
    today, settings = timeline.today, timeline.settings
    usable = [
        snapshot
        for snapshot in today.closed
        if today.months_before(snapshot) % settings.horizon_months == 0
        and has_buyers(snapshot)
        and can_learn(timeline, snapshot)
    ]
    return usable[-settings.targeting.backtest_dates :]


def can_learn(timeline: Timeline, snapshot: Snapshot) -> bool:
    return any(map(has_buyers, timeline.closed_by(snapshot.as_of)))


def has_buyers(snapshot: Snapshot) -> bool:
    return snapshot.buyers >= MIN_BUYERS


def try_policies(timeline: Timeline, snapshot: Snapshot, names: list[str]) -> Trial:
    known, settings = timeline.known_at(snapshot), timeline.settings
    customers = known.today.base.add_to(known.today.customers, lifetime="npv_ecm" in names)
    margins = margin_rates(customers, overall_margin_rate(customers, settings.economics.margin))
    scores = {"random": np.zeros(len(customers))}  # all tied, so the seeded draw decides
    for name in names:
        policy = POLICIES[name]
        scores[name] = policy.score(policy.fit(known).predict(customers), margins)
    ids, later = customers["customer_id"].to_numpy(), snapshot.customers
    outcomes = pd.DataFrame(
        {
            "customer_id": later["customer_id"],
            "revenue": later["outcome_net_sales"],
            "profit": later["outcome_margin"] - settings.economics.piece_cost,
            "was_mailed": later["was_mailed"].astype(float) > 0,
        }
    )
    orders = {name: rank_order(score, ids, settings.seed) for name, score in scores.items()}
    return Trial(snapshot.as_of, outcomes, scores, orders)


def run_backtest(timeline: Timeline, names: list[str]) -> list[Trial]:
    return [try_policies(timeline, snapshot, names) for snapshot in backtest_snapshots(timeline)]


def profit_table(trials: list[Trial], depths: tuple[float, ...]) -> pd.DataFrame:
    """backtest.csv: the net sales and selection profit of each policy's top names."""
    rows = []
    for trial in trials:
        everyone = np.arange(len(trial.outcomes))
        picks = [(name, depth, trial.top(name, depth)) for name in trial.orders for depth in depths]
        picks.append(("mail_everyone", 1.0, everyone))
        if len(trial.mailed):
            picks.append(("current_selection", len(trial.mailed) / len(everyone), trial.mailed))
        rows += [
            {"as_of_date": trial.as_of, "policy": name, "depth": depth, **trial.totals(chosen)}
            for name, depth, chosen in picks
        ]
    return pd.DataFrame(rows, columns=COLUMNS)
