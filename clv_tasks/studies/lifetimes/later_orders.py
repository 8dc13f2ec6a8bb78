"""The lifetimes and the Cox model, rebuilt at a past date and judged on the orders since."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.studies.lifetimes.panel import FIRST_DECISION_MONTH, Panel
from clv_tasks.studies.lifetimes.pooled import fit_drivers
from clv_tasks.studies.lifetimes.variables import measure
from clv_tasks.studies.sample import Sample

TITLE = "Lifetimes against later orders"
ENDED, RUNNING = "Lifetime had ended", "Still running"
RISK_THIRDS = [f"Running, {level} Cox risk" for level in ("high", "middling", "low")]


def judge(sample: Sample) -> Finding:
    dates = sample.dates
    months = min(12, len(dates) // 3)
    if len(dates) - months <= FIRST_DECISION_MONTH:
        raise NotEnoughData("The log is too short to hold its last months back as a test.")
    cut = dates[-1 - months]
    model = CustomerBaseModel.fit(sample.on(cut))
    known = sample.history[sample.history["as_of_date"] <= cut]
    panel = Panel.build(known, model, sample.settings.economics)
    rows = panel.months[panel.months["as_of_date"] == cut]
    rows = rows.assign(
        group=np.where(panel.lifetimes["ended"].reindex(rows["customer_id"]), ENDED, RUNNING),
        bought=sample.growth(rows, dates[-1], "purchases") > 0,
        later_sales=sample.growth(rows, dates[-1], "net_sales"),
    )
    rows = rows[rows["month"] >= FIRST_DECISION_MONTH - 1]
    running = rows[rows["group"] == RUNNING]
    sentences = [
        f"Everything was refitted on orders before {cut.date()}, and is judged on the "
        f"{months} months since.",
        _contrast(rows),
    ]
    metrics: dict[str, float] = {}
    try:
        running, metrics = _rank_by_risk(running, panel, sample.attributes)
        rows = pd.concat([rows, running])
        sentences.append(
            "Among running lifetimes, the Cox risk tells who will stop buying with an AUC of "
            f"{metrics['cox_auc']:.2f}, against {metrics['recency_auc']:.2f} for days since the "
            "last purchase alone (0.5 is chance)."
        )
    except NotEnoughData as reason:
        sentences.append(f"The Cox model cannot be judged at that date. {reason}")
    return Finding(TITLE, sentences, {"later_orders": _table(rows)}, metrics=metrics)


def _rank_by_risk(
    running: pd.DataFrame, panel: Panel, attributes: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, float]]:
    cox = fit_drivers(panel, attributes)
    if running["bought"].nunique() < 2:
        raise NotEnoughData("It needs both customers who bought again and customers who did not.")
    risk = cox.log_hazard(measure(running, attributes))
    third = np.searchsorted(np.quantile(-risk, [1 / 3, 2 / 3]), -risk)
    silent = ~running["bought"]
    return running.assign(group=np.take(RISK_THIRDS, third)), {
        "cox_auc": roc_auc_score(silent, risk),
        "recency_auc": roc_auc_score(silent, running["days_since_last_purchase"]),
    }


def _contrast(rows: pd.DataFrame) -> str:
    bought = rows.groupby("group")["bought"].mean()
    if len(bought) < 2:
        return f"{'No' if RUNNING in bought else 'Every'} lifetime had ended by then."
    return (
        f"Of the customers whose lifetime had ended, {bought[ENDED]:.0%} bought again, against "
        f"{bought[RUNNING]:.0%} of the rest."
    )


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby("group")
    table = pd.DataFrame(
        {
            "Customers": groups.size(),
            "Bought again (%)": 100 * groups["bought"].mean(),
            "Later net sales per customer": groups["later_sales"].mean(),
        }
    )
    order = [name for name in (ENDED, RUNNING, *RISK_THIRDS) if name in table.index]
    return table.loc[order].rename_axis("At that date").reset_index()
