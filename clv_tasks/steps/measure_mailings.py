"""Measure what earlier campaigns caused, and fix the lift that this run's list is built on."""

from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_repeat_sales, read_timeline
from clv_tasks.targeting.depth import incremental_profit
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.evidence import Evidence, weigh_evidence
from clv_tasks.targeting.lift.finding import lift_finding
from clv_tasks.targeting.lift.own_tests import forecast_as_of, looks_random, snapshots_needed
from clv_tasks.targeting.lift.planning import Need, need_from_evidence, need_from_forecast
from clv_tasks.windows import history_dates, horizon_weeks

_RESPONSE_COLUMNS = ["customer_id", "mail_date", "holdout", "cost", "response_net_sales"]
_FORECAST_COLUMNS = ["expected_sales", "expected_order_value"]


def measure_mailings(run: Run) -> None:
    settings, folder = run.settings, run.folder
    closed = folder.read_table("responses.parquet", ["source", "campaign", "mail_date"])
    mail_dates = closed.groupby(["source", "campaign"])["mail_date"].min()
    found: dict[str, dict[str, date]] = {"ledger": {}, "mailings": {}}
    for (source, name), day in mail_dates.items():
        found[source][name] = day.date()

    campaigns, notes = _own_tests(run, found["mailings"])
    for name, day in found["ledger"].items():
        members = _responses(
            run, "ledger", name, "household", "band", "probability", *_FORECAST_COLUMNS
        )
        campaigns.append(Campaign.from_ledger(name, day, members))
    campaigns.sort(key=lambda campaign: (campaign.mail_date, campaign.name))
    evidence = weigh_evidence(campaigns, settings.economics.assumed_lift, settings.lift)

    forecast = folder.read_table("forecast.parquet", [*_FORECAST_COLUMNS, "margin_rate"])
    weights = forecast["expected_sales"].clip(lower=1e-9)
    margin = float(np.average(forecast["margin_rate"], weights=weights))
    if not settings.mailing.holdout_share:
        notes.append("mailing.holdout_share is 0, so this campaign will add no evidence.")
    need = _need(run, campaigns, evidence, forecast)
    folder.write_json("lift.json", evidence.lift.to_dict())
    finding = lift_finding(campaigns, evidence, need, margin, settings.lift, notes)
    folder.write_finding("lift", finding)


def _responses(run: Run, source: str, campaign: str, *columns: str) -> pd.DataFrame:
    """One campaign at a time: together they can be many times the size of the customer base."""
    wanted = [("source", "==", source), ("campaign", "==", campaign)]
    return run.folder.read_table("responses.parquet", [*_RESPONSE_COLUMNS, *columns], wanted)


def _own_tests(run: Run, mail_dates: dict[str, date]) -> tuple[list[Campaign], list[str]]:
    """The randomised tests in the mailings input, and notes on what was left out of them."""
    if not mail_dates:
        return [], []
    days = snapshots_needed(
        mail_dates.values(), history_dates(run.dates.as_of, run.first_order_date)
    )
    snapshots, sales = read_timeline(run, days).snapshots, read_repeat_sales(run)
    campaigns, notes = [], []
    for name, day in mail_dates.items():
        assigned = _responses(run, "mailings", name)
        customers = _with_features(run, assigned)
        if unknown := len(assigned) - len(customers):
            notes.append(
                f"{name}: {unknown:,} names had no purchase before the mailing, and so no "
                "forecast. They are left out."
            )
        if looks_random(customers):
            forecast = forecast_as_of(day, customers, snapshots, sales)
            campaigns.append(Campaign.from_own_test(name, day, customers.join(forecast)))
        elif len(customers):
            notes.append(
                f"{name} is not used as evidence: its holdout differed from its mailed names "
                "before the mailing, by more than a fresh random draw would."
            )
    return campaigns, notes


def _with_features(run: Run, assigned: pd.DataFrame) -> pd.DataFrame:
    days = list(assigned["mail_date"].drop_duplicates().dt.date)
    features = run.folder.read_table("test_features.parquet", filters=[("as_of_date", "in", days)])
    features = features.rename(columns={"as_of_date": "mail_date"})
    if covariates := run.settings.models.covariates:
        attributes = run.folder.read_table("attributes.parquet", ["customer_id", *covariates])
        features = features.merge(attributes, on="customer_id", how="left")
    return assigned.merge(features, on=["customer_id", "mail_date"])


def _need(
    run: Run, campaigns: list[Campaign], evidence: Evidence, forecast: pd.DataFrame
) -> Need | None:
    settings = run.settings
    if evidence.measured:
        return need_from_evidence(campaigns, evidence.measured, settings.lift.firm_width)
    piece_cost, share = settings.economics.piece_cost, settings.mailing.holdout_share
    profit = incremental_profit(
        forecast["expected_sales"], forecast["margin_rate"], evidence.lift.value, piece_cost
    )
    limit = settings.mailing.piece_limit(piece_cost)
    listed = forecast[profit > 0].sort_values("expected_sales", ascending=False).iloc[:limit]
    if listed.empty or not share:
        return None
    horizon_days = 7 * horizon_weeks(run.dates.as_of, settings.horizon_months)
    window_share = settings.lift.response_days / horizon_days
    return need_from_forecast(listed, share, window_share, settings.lift.firm_width)
