"""The study's two findings: the networks tested on the past, and their forecasts from today."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Chart, Finding
from clv_tasks.neural import comparison
from clv_tasks.neural.comparison import Forecast
from clv_tasks.neural.policy import fit_lstm, net_order_value
from clv_tasks.neural.rfm import RfmNetwork
from clv_tasks.neural.training import Curves
from clv_tasks.targeting.backtest import MIN_BUYERS, has_buyers
from clv_tasks.targeting.season import RepeatSales
from clv_tasks.targeting.timeline import Known, Snapshot, Timeline

TEST_TITLE = "Recurrent networks, tested on the past"
FORECAST_TITLE = "Recurrent networks' forecasts"
MODELS = {
    "pareto_nbd": "Pareto/NBD",
    "forecast": "Seasonal forecast",
    "lstm": "LSTM",
    "rfm_network": "RFM network",
}
MEASURES = {
    "purchases_rmse": "RMSE of a customer's purchases",
    "sales_rmse": "RMSE of a customer's net sales",
    "purchases_bias": "Bias of total purchases (%)",
    "sales_bias": "Bias of total net sales (%)",
    "tracking_error": "Weekly tracking error (%)",
    "training_seconds": "Training (CPU seconds)",
}
VARIABLES = {
    "days_since_last_purchase": "Recency (days)",
    "purchases": "Frequency (purchases)",
    "gross_sales": "Monetary value (gross sales)",
    "clumpiness": "Clumpiness (0 to 1)",
}


@dataclass(frozen=True)
class NetworkStudy:
    timeline: Timeline  # with events
    history: pd.DataFrame  # as the RFM network takes it
    sales: RepeatSales

    def test(self, snapshot: Snapshot | None = None) -> Finding:
        """On the latest closed window, unless another is given."""
        closed = self.timeline.closed_by(self.timeline.snapshots[-1].as_of)
        events = self.timeline.events
        snapshot = snapshot or (closed[-1] if closed else None)
        if snapshot is None or events is None or not has_buyers(snapshot):
            raise NotEnoughData(
                f"The test needs a past window of {self.timeline.settings.horizon_months} months "
                f"with at least {MIN_BUYERS} buyers, and orders before it."
            )
        known = self.timeline.known_at(snapshot)
        methods: dict[str, Callable[[], Forecast]] = {
            "pareto_nbd": lambda: comparison.by_pareto_nbd(known),
            "forecast": lambda: comparison.by_seasonal_forecast(known, snapshot, self.sales),
            "lstm": lambda: comparison.by_lstm(known),
            "rfm_network": lambda: comparison.by_rfm_network(known, self.history),
        }
        forecasts, notes = {}, []
        for name, method in methods.items():
            try:
                forecasts[name] = method()
            except NotEnoughData as reason:
                notes.append(f"{MODELS[name]} is left out. {reason}")
        finding = _test_finding(snapshot, comparison.actual(snapshot, events), forecasts)
        return replace(finding, sentences=finding.sentences + notes)

    def forecast(self, known: Known, save: Callable[[dict[str, bytes]], None]) -> Finding:
        """Trains both on everything known, and hands their files to `save`."""
        finding, settings = _lstm_outlook(known, save), known.settings
        try:
            network, curves = RfmNetwork.fit(
                self.history, settings.horizon_months, settings.neural, settings.seed
            )
        except NotEnoughData as reason:
            return replace(finding, sentences=[*finding.sentences, str(reason)])
        save(network.to_files())
        steps = network.forecast(self.history)
        last = steps[steps["months_ahead"] == settings.horizon_months]
        added = last["purchases"].sum() - known.today.customers["purchases"].sum()
        return replace(
            finding,
            sentences=[*finding.sentences, f"The RFM network expects {added:,.0f} purchases."],
            metrics=finding.metrics | {"rfm_network.purchases": added},
            curves=finding.curves | _curves("rfm_network", curves),
            customer_tables=finding.customer_tables | {"rfm_by_customer": steps.round(4)},
        )


def _test_finding(snapshot: Snapshot, truth: Forecast, forecasts: dict[str, Forecast]) -> Finding:
    scores = {name: comparison.errors(each, truth) for name, each in forecasts.items()}
    table = pd.DataFrame(scores).T.rename(index=MODELS)
    weekly = {"Week from": _week_starts(snapshot.as_of, len(truth.weekly)), "Actual": truth.weekly}
    weekly |= {MODELS[name]: each.weekly for name, each in forecasts.items()}
    tables = {
        "network_errors": table.rename(columns=MEASURES).reset_index(names="Model"),
        "network_tracking": pd.DataFrame(weekly),
    }
    sentences = [
        f"Each model saw the orders of {len(truth.purchases):,} customers before {snapshot.as_of}, "
        f"and forecast them up to {snapshot.window_end}.",
        f"{table['sales_rmse'].idxmin()} came closest on each customer's net sales, and "
        f"{table['sales_bias'].abs().idxmin()} on their total. One window can mislead: to backtest "
        "the LSTM on several, add lstm to targeting.extra_policies.",
    ]
    if "rfm_network" in forecasts:
        step = forecasts["rfm_network"].next_step.rename(index=VARIABLES)
        step.columns = ["RMSE of the RFM network", "RMSE of assuming no change"]
        tables["rfm_next_month"] = step.reset_index(names="A month later")
    tracking = table["tracking_error"]
    chart = Chart(
        "Purchases by week",
        f"{tracking.idxmin()} follows the weeks best, missing by {tracking.min():.0f}% on average.",
        "line",
        "network_tracking",
        "Week from",
        tuple(weekly)[1:],
        "Week",
        "Purchases",
    )
    metrics = {f"{name}.{key}": value for name in scores for key, value in scores[name].items()}
    curves = {k: v for name, f in forecasts.items() for k, v in _curves(name, f.curves).items()}
    return Finding(TEST_TITLE, sentences, tables, [chart], metrics, curves)


def _lstm_outlook(known: Known, save: Callable[[dict[str, bytes]], None]) -> Finding:
    today, customers = known.today, known.today.customers
    lstm, curves = fit_lstm(known)
    save(lstm.to_files())
    expected = lstm.forecast(customers, today.base.horizon_weeks).astype(float)
    starts = _week_starts(today.as_of, expected.shape[1])
    weekly = {"Purchases": expected.sum(axis=0), "Net sales": net_order_value(customers) @ expected}
    purchases, net_sales = (column.sum() for column in weekly.values())
    whole_weeks = pd.DataFrame({"Week from": starts} | weekly).head(int(today.base.horizon_weeks))
    sentences = [
        f"From {today.as_of} up to {today.window_end}, the LSTM expects {purchases:,.0f} purchases "
        f"and {net_sales:,.0f} of net sales from {len(customers):,} customers. Pareto/NBD expects "
        f"{customers['expected_purchases'].sum():,.0f} purchases."
    ]
    if not lstm.setup.calendar.has_season:
        sentences.append("The LSTM knows no season, which takes more than a year of orders.")
    busiest = whole_weeks.loc[whole_weeks["Purchases"].idxmax(), "Week from"]
    chart = Chart(
        "The LSTM's coming weeks",
        f"The busiest week starts on {busiest}.",
        "line",
        "lstm_by_week",
        "Week from",
        ("Purchases",),
        "Week",
        "Purchases",
    )
    each = pd.DataFrame(expected.round(5), customers["customer_id"], starts).reset_index()
    return Finding(
        FORECAST_TITLE,
        sentences,
        {"lstm_by_week": whole_weeks},
        [chart],
        {"lstm.purchases": purchases, "lstm.net_sales": net_sales},
        _curves("lstm", curves),
        customer_tables={"lstm_by_customer": each},
    )


def _week_starts(first: date, weeks: int) -> list[str]:
    return [str(first + timedelta(weeks=week)) for week in range(weeks)]


def _curves(name: str, curves: Curves | None) -> dict[str, list[float]]:
    return {f"{name}.{k}_loss": curve for k, curve in vars(curves).items()} if curves else {}
