"""The paper's tables 2, 5 and 6 and its P(alive) curves, for each acquisition cohort."""

from collections import defaultdict

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Chart, Finding
from clv_tasks.studies.cohorts import POOLED, Cohort, fit_cohort, stack
from clv_tasks.studies.lifetimes import tables
from clv_tasks.studies.lifetimes.cox import NestedCox
from clv_tasks.studies.lifetimes.hypotheses import HYPOTHESES, UNTESTED, verdicts
from clv_tasks.studies.lifetimes.panel import FIRST_DECISION_MONTH, Panel
from clv_tasks.studies.lifetimes.pooled import Pooled, fit_drivers

TITLE = "Profitable lifetimes by cohort"
MIN_CUSTOMERS_IN_MEAN = 30


def cohort_lifetimes(pooled: Pooled) -> Finding:
    sample = pooled.sample
    panels, alive, fits = {}, {}, {}
    skipped = defaultdict(list)  # the cohorts, by reason
    for cohort in [*sample.cohorts, None]:
        name = cohort.name if cohort else POOLED
        try:
            panels[name], alive[name] = _follow(pooled, cohort)
            fits[name] = fit_drivers(panels[name], sample.attributes) if cohort else pooled.cox
        except NotEnoughData as reason:
            part = "Cox model" if name in panels else "lifetimes"
            skipped[part, str(reason)].append(name)
    if not panels:
        raise NotEnoughData(next(reversed(skipped))[1])
    summary = {n: pd.DataFrame([tables.lifetime_summary(p.lifetimes)]) for n, p in panels.items()}
    curves = pd.DataFrame(alive).rename_axis("Month").reset_index()
    found = {"lifetime_summary": stack(summary), "mean_p_alive": curves} | _cox_tables(fits)
    sentences = [
        "Each cohort has a Pareto/NBD model of its own. Younger cohorts have had less time to "
        "end, so their mean lifetimes are shorter.",
        *_agreement(fits),
        *(f"No {part} for {', '.join(names)}. {why}" for (part, why), names in skipped.items()),
    ]
    metrics: dict[str, float] = {"cohorts": len(panels.keys() - {POOLED}), "cox_models": len(fits)}
    return Finding(TITLE, sentences, found, _charts(alive), metrics)


def _follow(pooled: Pooled, cohort: Cohort | None) -> tuple[Panel, pd.Series]:
    """Their lifetimes, and their mean P(alive) in each month."""
    sample = pooled.sample
    if cohort:
        model = fit_cohort(cohort.members(sample.today))
        panel = Panel.build(cohort.members(sample.history), model, sample.settings.economics)
    else:
        model, panel = sample.model, pooled.panel
    rows = panel.months[panel.months["month"] >= FIRST_DECISION_MONTH]
    p_alive = model.purchases.p_alive(rows["x"], rows["t_x"], rows["tenure_weeks"])
    months = pd.Series(p_alive).groupby(rows["month"].to_numpy())
    return panel, months.mean()[months.size() >= MIN_CUSTOMERS_IN_MEAN]


def _cox_tables(fits: dict[str, NestedCox]) -> dict[str, pd.DataFrame]:
    if not fits:
        return {}
    claims = [f"{name}: {hypothesis.claim}" for name, hypothesis in HYPOTHESES.items()]
    results = {name: [v.result for v in verdicts(cox).values()] for name, cox in fits.items()}
    return {
        "hypotheses": pd.DataFrame({"Hypothesis": claims} | results),
        "cox_models": stack({name: tables.step_table(cox) for name, cox in fits.items()}),
        "cox_coefficients": stack({n: tables.coefficient_table(cox) for n, cox in fits.items()}),
    }


def _agreement(fits: dict[str, NestedCox]) -> list[str]:
    judged = [verdicts(cox) for name, cox in fits.items() if name != POOLED]
    if len(judged) < 2:
        return []
    results = {h: {cohort[h].result for cohort in judged} - {UNTESTED} for h in HYPOTHESES}
    same = ", ".join(h for h, seen in results.items() if len(seen) == 1) or "none"
    mixed = ", ".join(h for h, seen in results.items() if len(seen) > 1) or "none"
    return [f"The {len(judged)} cohorts with a Cox model agree on {same}, and differ on {mixed}."]


def _charts(alive: dict[str, pd.Series]) -> list[Chart]:
    if POOLED not in alive or alive[POOLED].empty:
        return []
    pooled = alive[POOLED]
    sentence = (
        f"Over all customers it is {pooled.iloc[0]:.2f} in month {pooled.index[0]}, "
        f"and {pooled.iloc[-1]:.2f} in month {pooled.index[-1]} for those who have reached it."
    )
    return [
        Chart(
            "Average chance of still being a customer",
            sentence,
            "line",
            "mean_p_alive",
            "Month",
            tuple(alive),
            "Months since the first purchase",
            "Mean P(alive)",
        )
    ]
