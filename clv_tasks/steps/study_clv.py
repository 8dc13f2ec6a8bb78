"""Put the three ways to lifetime value side by side."""

from clv_tasks.adapters.run import Run
from clv_tasks.studies.three_ways import COLUMNS, three_ways


def study_clv(run: Run) -> None:
    features = run.folder.read_table("features.parquet", COLUMNS)
    first_orders = run.folder.read_table("attributes.parquet", ["customer_id", "first_order_value"])
    run.folder.write_finding("three_ways", three_ways(features.merge(first_orders)))
