"""Draw the circulation curve, and hold this list against the last published one."""

import pandas as pd

from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.run import Run
from clv_tasks.targeting import monitoring
from clv_tasks.targeting.circulation import circulation_finding
from clv_tasks.windows import add_months
from clv_tasks.workspace import Workspace

TRACKED_CAMPAIGNS = 4


def monitor_list(run: Run) -> None:
    folder, selection = run.folder, run.folder.read_json("selection.json")
    candidates = folder.read_table("candidates.parquet", ["expected_sales", "margin_rate", "lift"])
    piece_cost, lift = run.settings.economics.piece_cost, folder.read_json("lift.json")
    curve = circulation_finding(candidates, piece_cost, selection, lift["source"])
    folder.write_finding("circulation", curve)

    ledger = Ledger.open(run.workspace)
    comparison, finding = None, monitoring.first_list_finding()
    if last := ledger.last_published():
        forecasts = _earlier_forecasts(run.workspace, ledger)
        comparison = _compare(run, ledger, last, forecasts.get(last.campaign), selection["pieces"])
        purchases = folder.read_table("purchases.parquet")
        outcomes = monitoring.forecast_against_actual(
            list(forecasts.values()), purchases, run.dates.as_of
        )
        finding = monitoring.monitoring_finding(comparison, outcomes)
    folder.write_json("monitor.json", monitoring.monitor_record(comparison, run.settings.targeting))
    folder.write_finding("monitoring", finding)


def _earlier_forecasts(
    workspace: Workspace, ledger: Ledger
) -> dict[str, monitoring.EarlierForecast]:
    forecasts = {}
    for sent in ledger.published()[-TRACKED_CAMPAIGNS:]:
        if not (workspace.runs / sent.run_id / "forecast.parquet").exists():
            continue  # pruned
        then = Run.find(workspace, sent.run_id)
        scores = then.folder.read_table("forecast.parquet", ["customer_id", "expected_sales"])
        forecasts[sent.campaign] = monitoring.EarlierForecast(
            sent.campaign,
            then.dates.as_of,
            add_months(then.dates.as_of, then.settings.horizon_months),
            scores.set_index("customer_id")["expected_sales"],
        )
    return forecasts


def _compare(
    run: Run,
    ledger: Ledger,
    last: Publication,
    forecast: monitoring.EarlierForecast | None,
    pieces: int,
) -> monitoring.Comparison:
    before = ledger.assignments(since=last.mail_date)
    before = before[before["campaign"] == last.campaign]
    now = run.folder.read_table("assignments.parquet", ["customer_id", "is_addressee", "below_cut"])
    drift = None
    if forecast:
        expected = run.folder.read_table("forecast.parquet", ["expected_sales"])["expected_sales"]
        drift = monitoring.stability_index(forecast.expected_sales, expected)
    new_share = monitoring.new_share(_chosen(now), _chosen(before))
    return monitoring.Comparison(last.campaign, last.pieces, pieces, new_share, drift)


def _chosen(assignments: pd.DataFrame) -> pd.Series:
    """Holdouts count and test names do not, or the random draws would read as turnover."""
    return assignments.loc[assignments["is_addressee"] & ~assignments["below_cut"], "customer_id"]
