"""The paper's table 3: rank a cohort in mid-life, and follow its top names to the end."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.studies.cohorts import MIN_CUSTOMERS, POOLED, Cohort
from clv_tasks.targeting.backtest import Trial, can_learn, profit_table, try_policies
from clv_tasks.targeting.timeline import Snapshot, Timeline
from clv_tasks.windows import DAYS_PER_MONTH

TITLE = "Choosing customers by expected margin, RFM or past value"
RIVALS = ["npv_ecm", "advanced_rfm", "past_value"]
PAPER_MONTHS, DEPTHS = (18, 30), (0.3, 0.5, 0.7)
MIN_MONTHS_AFTER = 3


def compare_selection(timeline: Timeline, cohorts: list[Cohort], members: pd.DataFrame) -> Finding:
    """`members` has each customer's customer_id and first_purchase_date."""
    usable = [s for s in timeline.snapshots[:-MIN_MONTHS_AFTER] if can_learn(timeline, s)]
    parts = []
    for cohort in cohorts:
        ids = cohort.members(members)["customer_id"]
        for month, snapshot in _ranking_dates(cohort, usable).items():
            trial = _to_the_end(timeline, snapshot, ids)
            if len(trial.outcomes) >= MIN_CUSTOMERS:
                profits = profit_table([trial], DEPTHS).query("policy in @RIVALS")
                parts.append(profits.assign(cohort=cohort.name, month=str(month)))
    if not parts:
        raise NotEnoughData(
            f"It needs a cohort of {MIN_CUSTOMERS} customers that was complete, with an earlier "
            f"season to learn from, at least {MIN_MONTHS_AFTER} months ago."
        )
    results = pd.concat(parts)
    pooled = results.groupby(["policy", "depth"], as_index=False)[
        ["customers", "revenue", "profit"]
    ]
    pooled = pooled.sum().assign(cohort=POOLED, month="summed")
    profit = pooled.groupby("policy")["profit"].mean()
    is_charged = (timeline.snapshots[-1].customers["mailing_cost"] > 0).any()
    sentences = [
        "Each cohort is ranked in its months 18 and 30, or the nearest that the log allows, with "
        "only what was known then. Selection profit runs from there to the end of the log, "
        + ("less every mailing in that time." if is_charged else "with no mailings to charge."),
        "Over all cohorts and depths, the NPV of expected contribution margin earns "
        f"{_lead(profit['npv_ecm'], profit['advanced_rfm'])} than advanced RFM, and "
        f"{_lead(profit['npv_ecm'], profit['past_value'])} than past value.",
    ]
    metrics = {f"profit_{name}": float(profit[name]) for name in RIVALS}
    table = _side_by_side(pd.concat([pooled, results]))
    return Finding(TITLE, sentences, {"selection_profit": table}, metrics=metrics)


def _ranking_dates(cohort: Cohort, usable: list[Snapshot]) -> dict[int, Snapshot]:
    by_month = {
        round((snapshot.as_of - cohort.start.date()).days / DAYS_PER_MONTH): snapshot
        for snapshot in usable
        if snapshot.as_of >= cohort.end.date()
    }
    if not by_month:
        return {}
    nearest = [min(by_month, key=lambda month: abs(month - wanted)) for wanted in PAPER_MONTHS]
    return {month: by_month[month] for month in nearest}


def _to_the_end(timeline: Timeline, snapshot: Snapshot, ids: pd.Series) -> Trial:
    """The backtest's rankings, kept to one cohort and with outcomes up to today."""
    trial = try_policies(timeline, snapshot, RIVALS)
    totals = ["net_sales", "gross_margin", "mailing_cost"]
    then = snapshot.customers.set_index("customer_id")[totals].astype(float)
    today = timeline.snapshots[-1].customers.set_index("customer_id")[totals].astype(float)
    since = today.reindex(then.index).fillna(0) - then.fillna(0)
    inside = snapshot.customers["customer_id"].isin(ids).to_numpy()
    outcomes = trial.outcomes.assign(
        revenue=since["net_sales"].to_numpy(),
        profit=(since["gross_margin"] - since["mailing_cost"]).to_numpy(),
    )
    position = np.cumsum(inside) - 1
    orders = {name: position[order[inside[order]]] for name, order in trial.orders.items()}
    return replace(trial, outcomes=outcomes[inside], scores={}, orders=orders)


def _lead(ours: float, theirs: float) -> str:
    gap = f"{abs(ours / theirs - 1):.1%}" if theirs > 0 else f"{abs(ours - theirs):,.0f}"
    return f"{gap} {'more' if ours >= theirs else 'less'}"


def _side_by_side(results: pd.DataFrame) -> pd.DataFrame:
    keys = {"cohort": "Cohort", "month": "Month", "depth": "Top (%)", "customers": "Customers"}
    results = results.assign(depth=(100 * results["depth"]).round()).set_index(list(keys))
    names = ["NPV of ECM", "Advanced RFM", "Past value"]
    columns = {
        f"{name}: {label}": results.loc[results["policy"] == policy, column]
        for column, label in (("profit", "profit"), ("revenue", "net sales"))
        for policy, name in zip(RIVALS, names, strict=True)
    }
    return pd.DataFrame(columns).reset_index().rename(columns=keys)
