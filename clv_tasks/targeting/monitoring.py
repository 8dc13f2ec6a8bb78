"""What changed since the last published list, and how its forecast is faring."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.config.targeting import TargetingSettings
from clv_tasks.findings import Finding
from clv_tasks.mailing.text import is_among

TITLE = "Since the last list"
LARGE_DRIFT = 0.25  # the usual alarm level of the population stability index


@dataclass(frozen=True)
class EarlierForecast:
    campaign: str
    as_of: date
    window_end: date
    expected_sales: pd.Series  # by customer id


@dataclass(frozen=True)
class Comparison:
    """This list against the last published one."""

    baseline: str
    baseline_pieces: int
    pieces: int
    new_share: float | None  # of this list's names, those not chosen last time
    drift: float | None  # None once the earlier run folder has been pruned

    @property
    def pieces_ratio(self) -> float:
        return self.pieces / max(self.baseline_pieces, 1)

    def sentences(self) -> list[str]:
        lines = [
            f"The list has {self.pieces:,} pieces, against {self.baseline_pieces:,} in campaign "
            f"{self.baseline} ({self.pieces_ratio - 1:+.0%})."
        ]
        if self.new_share is not None:
            lines.append(f"{self.new_share:.0%} of its names were not chosen last time.")
        if self.drift is None:
            return [*lines, "That campaign's scores are gone, so their drift is not known."]
        verdict = "has shifted a lot" if self.drift > LARGE_DRIFT else "is much the same"
        return [
            *lines,
            f"The spread of expected sales {verdict}: its stability index is {self.drift:.2f}, "
            f"and above {LARGE_DRIFT} deserves a look.",
        ]


def new_share(chosen: pd.Series, chosen_before: pd.Series) -> float | None:
    return float(1 - is_among(chosen, chosen_before).mean()) if len(chosen) else None


def stability_index(before: pd.Series, now: pd.Series) -> float:
    """The population stability index over the earlier scores' deciles."""
    edges = np.unique(np.quantile(before, np.linspace(0.1, 0.9, 9)))
    counts = (
        np.bincount(np.searchsorted(edges, v), minlength=len(edges) + 1) for v in (before, now)
    )
    old, new = ((count + 0.5) / (count + 0.5).sum() for count in counts)
    return float((new - old) @ np.log(new / old))


def forecast_against_actual(
    forecasts: list[EarlierForecast], purchases: pd.DataFrame, today: date
) -> pd.DataFrame:
    """For the customers in `purchases`. An open window counts for the share that has passed."""
    rows, followed = [], purchases["customer_id"].unique()
    for forecast in forecasts:
        end = min(today, forecast.window_end)
        passed = (end - forecast.as_of) / (forecast.window_end - forecast.as_of)
        expected = forecast.expected_sales.reindex(followed).dropna()
        if passed <= 0 or expected.sum() <= 0:
            continue
        days = purchases["order_date"]
        since = purchases[(days >= pd.Timestamp(forecast.as_of)) & (days < pd.Timestamp(end))]
        theirs = since[is_among(since["customer_id"], expected.index.to_series())]
        actual = theirs["gross_sales"].sum() - theirs["returns"].sum()
        due = passed * expected.sum()
        rows.append((forecast.campaign, 100 * passed, due, actual, 100 * (actual / due - 1)))
    columns = ["Campaign", "Window passed (%)", "Forecast so far", "Actual", "Difference (%)"]
    return pd.DataFrame(rows, columns=columns)


def monitor_record(comparison: Comparison | None, settings: TargetingSettings) -> dict:
    """monitor.json, on which the list's check acts."""
    return {
        "baseline": comparison.baseline if comparison else None,
        "pieces_ratio": comparison.pieces_ratio if comparison else None,
        "min_ratio": settings.min_pieces_ratio,
        "max_ratio": settings.max_pieces_ratio,
        "changes": comparison.sentences() if comparison else [],
    }


def first_list_finding() -> Finding:
    return Finding(TITLE, ["No list has been published yet, so there is nothing to compare with."])


def monitoring_finding(comparison: Comparison, outcomes: pd.DataFrame) -> Finding:
    measured = {
        "pieces_ratio": comparison.pieces_ratio,
        "new_share": comparison.new_share,
        "score_drift": comparison.drift,
    }
    metrics = {name: value for name, value in measured.items() if value is not None}
    if outcomes.empty:
        return Finding(TITLE, comparison.sentences(), metrics=metrics)
    campaign, passed, due, actual, difference = outcomes.iloc[-1]
    sentence = (
        f"With {passed:.0f}% of campaign {campaign}'s forecast window gone, the customers in the "
        f"backtest sample have spent {actual:,.0f}, against {due:,.0f} if the forecast is spread "
        f"evenly over its days ({difference:+.0f}%)."
    )
    metrics["last_forecast_error"] = difference / 100
    tables = {"forecast_against_actual": outcomes.round()}
    return Finding(TITLE, [*comparison.sentences(), sentence], tables, metrics=metrics)
