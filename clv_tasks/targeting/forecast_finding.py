"""The forecast total, its season, and how earlier forecasts fared."""

import pandas as pd

from clv_tasks.findings import Chart, Finding
from clv_tasks.targeting.season import Level

SHOWN_WINDOWS = 24
_FORECASTS = ("Forecast", "Pareto/NBD × Gamma/Gamma alone")


def track_record(level: Level) -> dict[str, list]:
    """What the same method would have said at each earlier month, from what was known then."""
    record = level.record[-SHOWN_WINDOWS:]
    return {
        "As-of date": [str(window.as_of) for window, _ in record],
        "Actual net sales": [window.actual for window, _ in record],
        _FORECASTS[0]: [window.modelled * season.factor for window, season in record],
        _FORECASTS[1]: [window.modelled for window, _ in record],
    }


def forecast_finding(forecast: dict, record: pd.DataFrame, customers: int, months: int) -> Finding:
    sentences = [
        f"Today's {customers:,} customers are expected to spend {forecast['total']:,.0f} net of "
        f"returns in the next {months} months (80% range {forecast['low']:,.0f} to "
        f"{forecast['high']:,.0f}). Customers who are yet to be acquired come on top.",
        _season_sentence(forecast["season_factor"], forecast["season_years"]),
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
        y_label=f"Net sales in the next {months} months, backtest customers",
    )
    tables = {"track_record": record.round()}
    return Finding("Sales forecast", sentences, tables, [chart], metrics | {"past_error": ours})


def _season_sentence(factor: float, years: int) -> str:
    if not years:
        return (
            "No season is known yet: that takes more than a year of orders. If these months are "
            "usually busy or quiet, the forecast and the depth of the list will be off by as much."
        )
    return (
        f"The season moves the model's total by {factor - 1:+.0%}, going by the same months in "
        f"{years} earlier year{'s' if years > 1 else ''}."
    )
