"""Stop if the features break what the models assume."""

from clv_tasks.adapters.expectations import enforce
from clv_tasks.adapters.run import Run

_COLUMNS = ["x", "t_x", "tenure_weeks", "days_since_last_purchase", "mean_order_value", "net_sales"]


def check_features(run: Run) -> None:
    enforce(run.folder, "features", run.folder.read_table("features.parquet", _COLUMNS))
