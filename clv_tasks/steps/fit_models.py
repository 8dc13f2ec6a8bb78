"""Fit the purchase and spend models to every customer, and show how well they fit."""

from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from clv_tasks.adapters.run import Run
from clv_tasks.errors import ClvError, NotEnoughData
from clv_tasks.findings import Finding, combine
from clv_tasks.models import BetaGeoNBD
from clv_tasks.models.covariate_finding import covariate_effects, covariate_significance
from clv_tasks.models.customer_base import FIT_COLUMNS, CustomerBaseModel, history_of
from clv_tasks.models.fit_finding import Fitted
from clv_tasks.targeting.margins import overall_margin_rate
from clv_tasks.windows import add_months, horizon_weeks


def fit_models(run: Run) -> None:
    settings = run.settings.models
    columns = ["customer_id", *FIT_COLUMNS, "net_sales", "gross_margin"]
    features = run.folder.read_table("features.parquet", columns)
    grouped = run.folder.read_table("fit_input.parquet")
    covariates = _covariates(run, features)
    model = CustomerBaseModel.fit(features, covariates, settings.ridge, grouped=grouped)
    run.folder.write_json("base_model.json", model.to_dict())

    rival = None
    if settings.compare_bg_nbd:
        with suppress(NotEnoughData):  # only a yardstick: the list never depends on it
            rival = BetaGeoNBD.fit(*history_of(grouped), weights=grouped["customers"])
    fitted = Fitted(model, features, model.read_covariates(covariates), rival, run.settings.seed)
    parts = [_or_why_not(subject, part) for subject, part in _parts(run, fitted).items()]
    run.folder.write_finding("fit", combine("How the customer models fit", parts))


def _covariates(run: Run, features: pd.DataFrame) -> pd.DataFrame | None:
    if not (names := list(run.settings.models.covariates)):
        return None
    attributes = run.folder.read_table("attributes.parquet").set_index("customer_id")
    if unknown := [name for name in names if name not in attributes]:
        raise ClvError(
            f"models.covariates names {', '.join(unknown)}, which the customers do not have. "
            f"Choose from: {', '.join(attributes.columns)}."
        )
    return attributes[names].reindex(features["customer_id"])


def _parts(run: Run, fitted: Fitted) -> dict[str, Callable[[], Finding]]:
    settings, economics, as_of = run.settings.models, run.settings.economics, run.dates.as_of
    weeks = horizon_weeks(as_of, run.settings.horizon_months)
    parts: dict[str, Callable[[], Finding]] = {
        "parameters": fitted.parameters,
        "intervals": lambda: fitted.intervals(
            weeks, settings.interval_level, settings.customer_intervals
        ),
        "value of a new customer": lambda: fitted.new_customer(
            overall_margin_rate(fitted.features, economics.margin), economics.annual_discount_rate
        ),
        "check of order value against frequency": fitted.independence,
        "frequency counts": fitted.frequencies,
        "weekly tracking": lambda: fitted.tracking(
            run.folder.read_table("daily_sales.parquet"), as_of
        ),
        "test on a past window": lambda: _holdout(run, fitted),
        "covariates' effects": lambda: covariate_effects(fitted, settings.covariates),
    }
    if fitted.covariates is not None:
        parts["test of the covariates"] = lambda: covariate_significance(fitted)
    return parts


def _holdout(run: Run, fitted: Fitted) -> Finding:
    """On the latest snapshot whose horizon has ended."""
    months = run.settings.horizon_months
    day = add_months(run.dates.as_of, -months)
    columns = ["x", "t_x", "tenure_weeks", "outcome_purchases"]
    past = run.folder.read_table("history.parquet", columns, [("as_of_date", "==", day)]).dropna()
    if past.empty:
        raise NotEnoughData(f"It needs more than {months} months of orders.")
    return fitted.holdout(past, day, horizon_weeks(day, months))


def _or_why_not(subject: str, part: Callable[[], Finding]) -> Finding:
    try:
        return part()
    except NotEnoughData as lack:
        return Finding("", [f"The {subject} is left out. {lack}"])
