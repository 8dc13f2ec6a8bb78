"""The forecast total, its season, and how earlier forecasts fared."""

import pandas as pd

from clv_tasks.findings import Chart, Finding
from clv_tasks.targeting.level import Level

_FORECASTS = ("Forecast", "Pareto/NBD × Gamma/Gamma alone")


def level_record(level: Level) -> dict:
    """level.json: what scoring needs to turn everyone's total into the forecast and its range."""
    return {
        "season_factor": level.today.factor,
        "knows_season": level.today.knows_season,
        "low_multiple": level.low,
        "high_multiple": level.high,
        "track_record": _track_record(level),
    }


def _track_record(level: Level) -> dict[str, list]:
    """What the same method would have said at each earlier month, from what was known then."""
    return {
        "As-of date": [str(total.as_of) for total in level.record],
        "Actual net sales": [total.actual for total in level.record],
        _FORECASTS[0]: [total.forecast for total in level.record],
        _FORECASTS[1]: [total.modelled for total in level.record],
    }


def forecast_finding(forecast: dict, record: pd.DataFrame, customers: int, months: int) -> Finding:
    sentences = [
        f"Today's {customers:,} customers are expected to spend {forecast['total']:,.0f} net of "
        f"returns over the {months}-month horizon (80% range {forecast['low']:,.0f} to "
        f"{forecast['high']:,.0f}). Customers who are yet to be acquired come on top.",
        _season_sentence(forecast["season_factor"], forecast["knows_season"]),
    ]
    metrics = {name: forecast[name] for name in ("total", "low", "high", "season_factor")}
    actual = record["Actual net sales"]
    if actual.sum() <= 0:
        return Finding("Sales forecast", sentences, metrics=metrics)
    ours, plain = ((record[name] - actual).abs().sum() / actual.sum() for name in _FORECASTS)
    chart = Chart(
        title="Earlier forecasts against what happened",
        sentence=f"Over {len(record)} earlier dates the total missed by {ours:.1%} of sales, "
        f"against {plain:.1%} for Pareto/NBD × Gamma/Gamma alone.",
        kind="line",
        table="track_record",
        x="As-of date",
        y=("Actual net sales", *_FORECASTS),
        x_label="As-of date",
        y_label=f"Net sales in the {months}-month horizon, backtest customers",
    )
    tables = {"track_record": record.round()}
    return Finding("Sales forecast", sentences, tables, [chart], metrics | {"past_error": ours})


def _season_sentence(factor: float, knows_season: bool) -> str:
    if not knows_season:
        return (
            "No season is known yet: that takes over 13 months of orders, and enough repeat "
            "purchases in them. If these months are usually "
            "busy or quiet, the forecast and the depth of the list will be off by as much."
        )
    return (
        f"The season and the course of earlier cohorts move the total by {factor - 1:+z.0%} from "
        "that of Pareto/NBD × Gamma/Gamma alone."
    )
