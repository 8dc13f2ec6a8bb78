"""Profitable lifetimes and what goes with them, over all customers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Chart, Finding, combine
from clv_tasks.studies.lifetimes import tables
from clv_tasks.studies.lifetimes.cox import CoxFit, NestedCox, fit_nested
from clv_tasks.studies.lifetimes.hypotheses import peak_interpurchase_days
from clv_tasks.studies.lifetimes.panel import Panel, months_at_risk
from clv_tasks.studies.lifetimes.terms import Term
from clv_tasks.studies.lifetimes.variables import VARIABLES, measure
from clv_tasks.studies.sample import Sample

TITLE = "How long customers stay profitable"


def fit_drivers(panel: Panel, attributes: pd.DataFrame) -> NestedCox:
    spells = months_at_risk(panel)
    return fit_nested(spells, measure(spells, attributes))


@dataclass(frozen=True)
class Pooled:
    """What several analyses share, each worked out once."""

    sample: Sample

    @cached_property
    def panel(self) -> Panel:
        return Panel.build(self.sample.history, self.sample.model, self.sample.settings.economics)

    @cached_property
    def cox(self) -> NestedCox:
        return fit_drivers(self.panel, self.sample.attributes)


def pooled_lifetimes(pooled: Pooled) -> Finding:
    parts = [_durations(pooled.panel)]
    if inherited := pooled.sample.inherited_cohorts:
        caveat = (
            f"Many of those first seen before {inherited[-1].end:%Y-%m} are probably older than "
            "the log, so their lifetimes are understated."
        )
        parts.append(Finding("", [caveat]))
    try:
        parts.append(_drivers(pooled.cox))
    except NotEnoughData as reason:
        parts.append(Finding("", [str(reason)]))
    return combine(TITLE, parts)


def _durations(panel: Panel) -> Finding:
    lifetimes, curve = panel.lifetimes, tables.survival(panel.lifetimes)
    ended, wrong = lifetimes["ended"].sum(), lifetimes["bought_later"].sum()
    left = curve.survival_function_.iloc[:, 0]
    half = (
        f"Half of all lifetimes end by month {curve.median_survival_time_:.0f}."
        if np.isfinite(curve.median_survival_time_)
        else f"After {left.index[-1]:.0f} months, {left.iloc[-1]:.0%} are still profitable."
    )
    sentences = [
        "A profitable lifetime ends when a customer's expected margin over the next 18 months "
        f"falls below the cost of one mailing. Of {len(lifetimes):,} customers followed from "
        f"their first purchase, {ended:,} ({ended / len(lifetimes):.0%}) have reached that point."
    ]
    if ended:
        sentences.append(f"Of those, {wrong:,} ({wrong / ended:.0%}) bought again afterwards.")
    if not (panel.months["mailing_cost"] > 0).any():
        sentences.append("No past mailings are known, so none are charged: lifetimes look longer.")
    still = pd.DataFrame(
        {"Month": left.index.astype(int), "Still profitable (%)": 100 * left.array}
    )
    month, share = still.columns
    chart = Chart(
        "Customers still profitable",
        half,
        "line",
        "still_profitable",
        month,
        (share,),
        "Months since the first purchase",
        share,
    )
    return Finding(
        TITLE,
        sentences,
        {
            "lifetime_summary": pd.DataFrame([tables.lifetime_summary(lifetimes)]),
            "still_profitable": still,
        },
        [chart],
        {
            "mean_lifetime_months": float(lifetimes["month"].mean()),
            "censored_share": 1 - ended / len(lifetimes),
            "correct_classification": 1 - wrong / len(lifetimes),
        },
    )


def _drivers(cox: NestedCox) -> Finding:
    plan = cox.plan
    sentences = [
        f"A Cox model of {len(plan.spells):,} customer-months reaches an R² of "
        f"{cox.r_squared(max(cox.steps)):.2f}. A lifetime is worked out from spend and timing and "
        "then explained by them, so its effects are associations, not what a change would cause."
    ]
    if plan.customers_lost:
        sentences.append(
            f"It leaves out {plan.customers_lost:,} customers with a gap in a variable."
        )
    if absent := [VARIABLES[name].label.lower() for name in plan.left_out]:
        sentences.append(f"The data cannot show the effect of: {'; '.join(absent)}.")
    shown = {
        "hypotheses": tables.verdict_table(cox),
        "cox_models": tables.step_table(cox),
        "cox_coefficients": tables.coefficient_table(cox),
    }
    metrics = {f"cox_r_squared_{step}": cox.r_squared(step) for step in cox.steps if step}
    if peak := peak_interpurchase_days(cox):
        metrics["peak_interpurchase_days"] = peak
    metrics |= _effects("cox", plan.terms, cox.full)
    metrics |= _effects("profile", plan.profile_terms, cox.profile)
    return Finding("", sentences, shown, metrics=metrics)


def _effects(model: str, terms: list[Term], fit: CoxFit) -> dict[str, float]:
    pairs = zip(terms, fit.effects, strict=True)
    return {f"{model}_effect_{t.variable}": float(effect) for t, effect in pairs if t.band is None}
