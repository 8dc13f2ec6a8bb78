"""Score every customer, on the cluster where the warehouse is Spark."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from clv_tasks.adapters.run import Run

if TYPE_CHECKING:
    from clv_tasks.targeting.scorer import Scorer


def score_everyone(run: Run, scorer: "Scorer", customers: pd.DataFrame) -> pd.DataFrame:
    """What `scorer.score(customers)` gives. `customers` are the run's features and attributes."""
    # The LSTM reads each customer's weeks, which the run folder assembles.
    if run.settings.warehouse.type != "spark" or scorer.policy == "lstm":
        return scorer.score(customers)
    layout = scorer.score(customers.head(1))
    scores = _score_on_spark(run, scorer, list(layout.columns)).set_index("customer_id")
    return scores.loc[customers["customer_id"]].set_axis(customers.index)


def _score_on_spark(run: Run, scorer: "Scorer", outputs: list[str]) -> pd.DataFrame:
    from clv_tasks.adapters.warehouse.connect import open_warehouse
    from clv_tasks.adapters.warehouse.loading import require_loaded_by
    from clv_tasks.adapters.warehouse.on_spark import Spark, spark_errors

    files, load_scorer = scorer.to_files(), type(scorer).from_files

    def score_batches(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        on_executor = load_scorer(files)
        for batch in batches:
            yield on_executor.score(batch).assign(customer_id=batch["customer_id"])

    with open_warehouse(run.workspace) as warehouse, spark_errors():
        assert isinstance(warehouse, Spark)
        require_loaded_by(warehouse, run)
        columns = ", ".join(map(warehouse.quote, {"customer_id", *scorer.input_columns}))
        rows = warehouse.session.sql(
            f"select {columns} from {warehouse.ours('features')} "
            f"inner join {warehouse.ours('attributes')} using (customer_id)"
        )
        schema = ", ".join(["customer_id string", *(f"{name} double" for name in outputs)])
        return rows.mapInPandas(score_batches, schema).toPandas()
