"""The thesis's chapters 3 and 4: a model for each cohort, its errors and its confusion matrix."""

from collections import defaultdict

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.models import ParetoNBD
from clv_tasks.studies.cohorts import MIN_CUSTOMERS, POOLED, Cohort, fit_cohort, stack
from clv_tasks.studies.cold_start import rule
from clv_tasks.studies.cold_start.trial import Trial, skipped_in_words

TITLE = "Telling good customers early"


def first_year_purchases(model: ParetoNBD) -> float:
    """Repeat purchases of a customer who has only just arrived."""
    return float(model.expected_purchases(52, 0, 0, 0))


def cohort_classifier(trial: Trial) -> Finding:
    fits, errors, matrices, failed = {}, {}, {}, defaultdict(list)
    for cohort in [*trial.cohorts, None]:
        name = cohort.name if cohort else POOLED
        try:
            fits[name] = _parameters(_members(trial, cohort, trial.sample.dates[-1]))
            forecast, cutoff = _judged_forecast(trial, cohort)
        except NotEnoughData as reason:
            failed[str(reason)].append(name)
            continue
        called = rule.is_good(forecast, cutoff, trial.good_spend)
        good = forecast["actual_net_sales"] > trial.good_spend
        matrices[name] = {"P(alive) cut-off": cutoff} | rule.confusion(called, good)
        errors[name] = rule.holdout_errors(forecast, cutoff)
    tables = {"confusion_matrix": matrices, "holdout_errors": errors, "cohort_fits": fits}
    sentences = [_method(trial)]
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


def _judged_forecast(trial: Trial, cohort: Cohort | None) -> tuple[pd.DataFrame, float]:
    """P(alive) is on a different scale in every fit, so one model serves both windows."""
    if cohort and cohort.start + pd.DateOffset(months=max(cohort.months, 3)) > trial.judged_on:
        raise NotEnoughData("Too young to have had a model of its own when the window began.")
    rows, earlier = (_members(trial, cohort, day) for day in (trial.judged_on, trial.set_on))
    model = fit_cohort(rows)
    if len(earlier) < MIN_CUSTOMERS:  # it had hardly arrived, so older customers stand in
        earlier = trial.sample.on(trial.set_on)
    return trial.forecast(model, rows), rule.nearest_corner(trial.forecast(model, earlier))


def _parameters(rows: pd.DataFrame) -> dict[str, float]:
    model = fit_cohort(rows)
    purchases = model.purchases
    return {
        "Customers": len(rows),
        "Repeat purchases in 52 weeks": first_year_purchases(purchases),
        "Purchases a week, r/α": purchases.r / purchases.alpha,
        "Dropout a week, s/β": purchases.s / purchases.beta,
        **purchases.parameters,
        **model.spend.parameters,
    }


def _method(trial: Trial) -> str:
    stated = trial.sample.settings.study.good_customer_spend
    source = "study.good_customer_spend pro rata" if stated else "the top quarter of repeat buyers"
    return (
        f"A good customer brings over {trial.good_spend:,.0f} in net sales in {trial.months} "
        f"months ({source}). One is called good when the forecast passes that and P(alive) reaches "
        f"a cut-off. The cut-off is set on the {trial.months} months from {trial.set_on.date()}, "
        f"and judged on those from {trial.judged_on.date()}.{skipped_in_words(trial.skipped)}"
    )
