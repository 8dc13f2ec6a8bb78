"""The thesis's chapters 3 and 4: a model for each cohort, its errors and its confusion matrix."""

from collections import defaultdict

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.models import ParetoNBD
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.studies.cohorts import POOLED, Cohort, stack
from clv_tasks.studies.cold_start import rule
from clv_tasks.studies.cold_start.trial import Trial

TITLE = "Telling good customers early"


def first_year_purchases(model: ParetoNBD) -> float:
    """Repeat purchases of a customer who has only just arrived."""
    return float(model.expected_purchases(52, 0, 0, 0))


def cohort_classifier(trial: Trial) -> Finding:
    pooled_cutoff = rule.nearest_corner(_refit(trial, None, trial.set_on))
    fits, errors, matrices, failed = {}, {}, {}, defaultdict(list)
    for cohort in [*trial.cohorts, None]:
        name = cohort.name if cohort else POOLED
        try:
            fits[name] = _parameters(_members(trial, cohort, trial.sample.dates[-1]))
            cutoff = _cutoff(trial, cohort, pooled_cutoff)
            forecast = _refit(trial, cohort, trial.judged_on)
        except NotEnoughData as reason:
            failed[str(reason)].append(name)
            continue
        called = rule.is_good(forecast, cutoff, trial.good_spend)
        good = forecast["actual_net_sales"] > trial.good_spend
        matrices[name] = {"P(alive) cut-off": cutoff} | rule.confusion(called, good)
        errors[name] = rule.holdout_errors(forecast, cutoff)
    tables = {"confusion_matrix": matrices, "holdout_errors": errors, "cohort_fits": fits}
    sentences = _method(trial)
    metrics = {"good_spend": trial.good_spend, "window_months": trial.months}
    if pooled := matrices.get(POOLED):
        sentences.append(f"Over all cohorts, {rule.in_words(pooled)}")
        metrics |= {key.lower(): pooled[key] for key in ("Sensitivity", "Specificity")}
    sentences += [f"Not judged: {', '.join(names)}. {why}" for why, names in failed.items()]
    stacked = {
        title: stack({name: pd.DataFrame([row]) for name, row in rows.items()})
        for title, rows in tables.items()
        if rows
    }
    return Finding(TITLE, sentences, stacked, metrics=metrics)


def _members(trial: Trial, cohort: Cohort | None, day: pd.Timestamp) -> pd.DataFrame:
    rows = trial.sample.on(day)
    return cohort.members(rows) if cohort else rows


def _refit(trial: Trial, cohort: Cohort | None, day: pd.Timestamp) -> pd.DataFrame:
    if cohort and cohort.start + pd.DateOffset(months=max(cohort.months, 3)) > day:
        raise NotEnoughData("Too young to have had a model of its own when the window began.")
    rows = _members(trial, cohort, day)
    return trial.forecast(CustomerBaseModel.fit(rows), rows)


def _cutoff(trial: Trial, cohort: Cohort | None, pooled: float) -> float:
    """A cohort that was too young in the first window borrows everyone's."""
    try:
        return rule.nearest_corner(_refit(trial, cohort, trial.set_on)) if cohort else pooled
    except NotEnoughData:
        return pooled


def _parameters(rows: pd.DataFrame) -> dict[str, float]:
    model = CustomerBaseModel.fit(rows)
    purchases = model.purchases
    return {
        "Customers": len(rows),
        "Repeat purchases in 52 weeks": first_year_purchases(purchases),
        "Purchases a week, r/α": purchases.r / purchases.alpha,
        "Dropout a week, s/β": purchases.s / purchases.beta,
        **purchases.parameters,
        **model.spend.parameters,
    }


def _method(trial: Trial) -> list[str]:
    stated = trial.sample.settings.study.good_customer_spend
    source = "study.good_customer_spend pro rata" if stated else "the top quarter of repeat buyers"
    sentences = [
        f"A good customer brings over {trial.good_spend:,.0f} in net sales in {trial.months} "
        f"months ({source}). One is called good when the forecast passes that and P(alive) reaches "
        f"a cut-off. The cut-off is set on the {trial.months} months from {trial.set_on.date()}, "
        f"and judged on those from {trial.judged_on.date()}."
    ]
    if trial.skipped:
        sentences.append(
            f"Left out as customers from before the log: {', '.join(c.name for c in trial.skipped)}"
            ". To keep them, set study.skip_first_cohorts to 0."
        )
    return sentences
