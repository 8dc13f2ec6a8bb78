"""A run's marts as the monthly snapshots that policies learn from."""

from datetime import date

from clv_tasks.adapters.run import Run
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.targeting.scorer import FEATURE_COLUMNS, attribute_columns
from clv_tasks.targeting.season import RepeatSales
from clv_tasks.targeting.timeline import OUTCOME_COLUMNS, Timeline


def read_repeat_sales(run: Run) -> RepeatSales:
    return RepeatSales.of(run.folder.read_table("purchases.parquet"), run.dates.as_of)


def read_timeline(run: Run, dates: list[date] | None = None) -> Timeline:
    """Each snapshot costs a fit, so name the `dates` if a few will do. Today's is always there."""
    wanted = None if dates is None else [("as_of_date", "in", [*dates, run.dates.as_of])]
    folder, attributes = run.folder, attribute_columns(run.settings.models.covariates)
    columns = ["customer_id", "as_of_date", *FEATURE_COLUMNS, *OUTCOME_COLUMNS]
    return Timeline.build(
        folder.read_table("history.parquet", columns, wanted),
        folder.read_table("attributes.parquet", ["customer_id", *attributes]),
        CustomerBaseModel.from_dict(folder.read_json("base_model.json")),
        run.first_order_date,
        run.settings,
    )
