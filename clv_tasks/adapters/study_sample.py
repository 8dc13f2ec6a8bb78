"""A run's marts, cut down to the customers whom the studies follow."""

import pandas as pd

from clv_tasks.adapters.run import Run
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.studies.sample import COLUMNS, Sample, draw_followed
from clv_tasks.windows import history_dates


def read_sample(run: Run, size: int) -> Sample:
    folder, as_of, first_order = run.folder, run.dates.as_of, run.first_order_date
    today = folder.read_table(
        "history.parquet", ["customer_id", "first_purchase_date"], [("as_of_date", "=", as_of)]
    )
    ids = draw_followed(today, history_dates(as_of, first_order)[0], size, run.settings.seed)
    chosen = [("customer_id", "in", ids)]
    history = folder.read_table("history.parquet", COLUMNS, chosen)
    model = CustomerBaseModel.from_dict(folder.read_json("base_model.json"))
    return Sample.of(
        history,
        folder.read_table("attributes.parquet", filters=chosen),
        model,
        pd.Timestamp(first_order),
        run.settings,
    )
