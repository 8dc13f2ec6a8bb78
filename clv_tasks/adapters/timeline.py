"""A run's marts as the monthly snapshots that policies learn from."""

from datetime import date

from clv_tasks.adapters.run import Run
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.targeting.scorer import FEATURE_COLUMNS, attribute_columns
from clv_tasks.targeting.timeline import OUTCOME_COLUMNS, Timeline


def read_timeline(run: Run) -> Timeline:
    folder, attributes = run.folder, attribute_columns(run.settings.models.covariates)
    columns = ["customer_id", "as_of_date", *FEATURE_COLUMNS, *OUTCOME_COLUMNS]
    return Timeline.build(
        folder.read_table("history.parquet", columns),
        folder.read_table("attributes.parquet", ["customer_id", *attributes]),
        CustomerBaseModel.from_dict(folder.read_json("base_model.json")),
        date.fromisoformat(folder.read_json("inputs.json")["first_date"]),
        run.settings,
    )
