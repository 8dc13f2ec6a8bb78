"""How well the models fit, in a circulation manager's words."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Chart, Finding
from clv_tasks.models import diagnostics
from clv_tasks.models.beta_geo import BetaGeoNBD
from clv_tasks.models.customer_base import CustomerBaseModel, history_of, weekly_continuous_rate
from clv_tasks.models.intervals import forecast
from clv_tasks.models.value import new_customer_value

TRACKED_WEEKS = 260
PARETO, BETA_GEO, SPEND = "Pareto/NBD", "BG/NBD", "Gamma/Gamma"
UNSETTLED = {
    "r": "how much customers' buying rates differ",
    "s": "how soon customers stop buying",
    "p": "how much one customer's orders vary",
    "q": "how much customers' order values differ",
}


@dataclass(frozen=True)
class Fitted:
    """A model and the customers behind it. Each method gives one part of the finding."""

    model: CustomerBaseModel
    features: pd.DataFrame
    covariates: pd.DataFrame | None  # as `model.purchases` takes them
    rival: BetaGeoNBD | None
    seed: int

    def parameters(self) -> Finding:
        models = {PARETO: self.model.purchases, SPEND: self.model.spend, BETA_GEO: self.rival}
        rows, metrics = [], {}
        for (label, model), key in zip(models.items(), ("pareto", "spend", "bg"), strict=True):
            if model is None or model.report is None:
                continue
            metrics[f"{key}_log_likelihood"] = model.report.log_likelihood
            metrics[f"{key}_passes"] = model.report.passes
            for name, value in model.parameters.items():
                note = "not identified" if name in model.report.not_identified else ""
                note = "at its bound" if name in model.report.at_bound else note
                if ":" not in name:
                    rows.append((label, name, value, model.standard_errors[name], note))
                    metrics[f"{key}_{name}"] = value
        headers = ["Model", "Parameter", "Estimate", "Standard error", "Note"]
        repeaters = (self.features["x"] > 0).mean()
        sentences = [
            f"The purchase model ({PARETO}) and the spend model ({SPEND}) converged on "
            f"{len(self.features):,} customers, of whom {repeaters:.0%} have bought again.",
            *self._unsettled(),
        ]
        tables = {"parameters": pd.DataFrame(rows, columns=headers)}
        return Finding("", sentences, tables, metrics=metrics)

    def _unsettled(self) -> list[str]:
        purchases, spend = self.model.purchases.report, self.model.spend.report
        assert purchases and spend
        vague = {*purchases.not_identified, *spend.not_identified}
        vague |= {shape for shape, scale in (("r", "alpha"), ("s", "beta")) if scale in vague}
        sentences = []
        if self.model.spend.is_heavy_tailed:
            vague.discard("q")
            sentences.append(
                "A few customers spend so much that the spend model's q is held at its lower "
                "bound. Each customer's forecast stands, but averages and totals are uncertain."
            )
        if subjects := [words for name, words in UNSETTLED.items() if name in vague]:
            sentences.append(
                f"The orders do not settle {', or '.join(subjects)}: very different parameters "
                "fit equally well. That matters more for lifetime values than for the next months."
            )
        return sentences

    def independence(self) -> Finding:
        check = diagnostics.spend_independence(self.model.spend, *self._orders())
        sentence = "Order value is close to unrelated to how often customers buy, as assumed"
        if check.is_doubtful:
            size, error = ("larger", "low") if check.correlation > 0 else ("smaller", "high")
            sentence = (
                f"Frequent buyers place {size} orders, which the spend model assumes they do not, "
                f"so their order values may be a little too {error}"
            )
        sentences = [f"{sentence} (correlation {check.correlation:z.2f})."]
        return Finding("", sentences, metrics={"spend_frequency_correlation": check.correlation})

    def frequencies(self) -> Finding:
        x, _, T = history_of(self.features)
        counts = diagnostics.frequency_counts(
            self.model.purchases, x, T, self.covariates, seed=self.seed
        )
        misplaced = float((counts["observed"] - counts["expected"]).abs().sum() / 2 / len(x))
        table = counts.round().set_axis(["Repeat purchases", "Observed", PARETO], axis=1)
        if self.rival:
            rival = diagnostics.frequency_counts(self.rival, x, T, seed=self.seed)
            table[BETA_GEO] = rival["expected"].round()
        sentence = f"The observed and the {PARETO} counts differ by {misplaced:.1%} of customers."
        title = "Customers by repeat purchases"
        return _charted("frequency_counts", table, "bar", title, sentence, "Customers")

    def tracking(self, daily_sales: pd.DataFrame, as_of: date) -> Finding:
        weeks_ago = ((pd.Timestamp(as_of) - daily_sales["order_date"]).dt.days - 1) // 7
        weekly = daily_sales["repeat_purchases"].groupby(weeks_ago).sum()
        weeks = range(min(weeks_ago.max(), TRACKED_WEEKS - 1), -1, -1)
        actual, T = weekly.reindex(weeks, fill_value=0), self.features["tenure_weeks"]
        expected = diagnostics.tracking(self.model.purchases, T, actual, self.covariates)[
            "expected"
        ]
        table = pd.DataFrame(
            {
                "Week ending": [as_of - timedelta(days=7 * week + 1) for week in weeks],
                "Actual": actual.to_numpy(),
                PARETO: expected.round(1),
            }
        )
        error = np.abs(expected - actual.to_numpy()).sum() / max(actual.sum(), 1)
        sentence = (
            f"The model knows no seasons or promotions, and misses a week's repeat purchases by "
            f"{error:.0%} on average."
        )
        title = "Repeat purchases by week"
        return _charted("weekly_tracking", table, "line", title, sentence, "Repeat purchases")

    def holdout(self, past: pd.DataFrame, day: date, horizon_weeks: float) -> Finding:
        """Refits on `past`, a snapshot at `day`, without covariates, which may be newer."""
        history, actual = history_of(past), past["outcome_purchases"]
        models = {PARETO: self.model.purchases} | ({BETA_GEO: self.rival} if self.rival else {})
        forecasts = {
            label: type(model).fit(*history).expected_purchases(horizon_weeks, *history)
            for label, model in models.items()
        }
        means = {
            label: diagnostics.holdout_by_frequency(history[0], expected, actual).round(3)
            for label, expected in forecasts.items()
        }
        table = pd.DataFrame(
            {"Repeat purchases before": means[PARETO]["repeat_purchases"]}
            | {"Actual": means[PARETO]["actual"]}
            | {label: each["expected"] for label, each in means.items()}
        )
        totals = " and ".join(f"{label} {each.sum():,.0f}" for label, each in forecasts.items())
        sentence = (
            f"{len(past):,} customers made {actual.sum():,.0f} purchases in the "
            f"{horizon_weeks:.0f} weeks from {day}. Fitted to earlier orders alone, the "
            f"forecast was {totals}."
        )
        title = "Later purchases by earlier purchases"
        return _charted("holdout", table, "bar", title, sentence, "Purchases per customer")

    def intervals(self, horizon_weeks: float, level: float, for_each: bool) -> Finding:
        data = (*history_of(self.features), *self._orders(), self.covariates)
        ahead = forecast(self.model.purchases, self.model.spend, horizon_weeks, *data)
        count, spend = ahead.total(level, self.seed).values()
        sentence = (
            f"If buying goes on as it has, these customers make {count.expected:,.0f} purchases in "
            f"the next {horizon_weeks:.0f} weeks ({level:.0%} interval {count.low:,.0f} to "
            f"{count.high:,.0f}), worth {spend.expected:,.0f} before returns ({spend.low:,.0f} to "
            f"{spend.high:,.0f}). That allows for chance but not for the season, which the sales "
            "forecast takes up."
        )
        metrics = {"model_purchases": count.expected, "model_gross_sales": spend.expected}
        tables = {}
        if for_each:
            tables["customer_intervals"] = ahead.per_customer(level, seed=self.seed).round(4)
            tables["customer_intervals"].insert(
                0, "customer_id", self.features["customer_id"].array
            )
        return Finding("", [sentence], metrics=metrics, customer_tables=tables)

    def new_customer(self, margin: float, annual_discount_rate: float) -> Finding:
        if self.model.spend.is_heavy_tailed:
            raise NotEnoughData("Order values are too uneven to have a dependable mean.")
        kept, rate = 1 - self.model.returns.overall, weekly_continuous_rate(annual_discount_rate)
        values = new_customer_value(
            self.model.purchases, self.model.spend, rate, self.covariates, margin=margin * kept
        )
        value = float(np.mean(values))
        sentence = (
            f"A new customer is worth {value:,.2f} in discounted margin, at {margin:.0%} of net "
            "sales. That includes the first order, and no cost of acquiring or mailing them."
        )
        return Finding("", [sentence], metrics={"new_customer_value": value})

    def _orders(self) -> tuple[pd.Series, pd.Series]:
        return self.features["purchases"], self.features["mean_order_value"]


def _charted(
    name: str, table: pd.DataFrame, kind: Literal["line", "bar"], title: str, sentence: str, y: str
) -> Finding:
    """The table's first column against all the others."""
    x, *series = table.columns
    return Finding(
        "", [], {name: table}, [Chart(title, sentence, kind, name, x, tuple(series), x, y)]
    )
