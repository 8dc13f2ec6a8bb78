"""Apply the saved champion to every customer."""

import pandas as pd

from clv_tasks.adapters.events import read_weekly_events
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.warehouse.scoring import score_everyone
from clv_tasks.neural.sequences import with_weeks
from clv_tasks.targeting.forecast_finding import forecast_finding
from clv_tasks.targeting.scorer import FEATURE_COLUMNS, FILE_NAMES, Scorer


def score_customers(run: Run) -> None:
    folder = run.folder
    scorer = Scorer.from_files({name: folder.read_bytes(f"model/{name}") for name in FILE_NAMES})
    customers = folder.read_table("features.parquet", ["customer_id", *FEATURE_COLUMNS])
    if scorer.attributes:
        extra = folder.read_table("attributes.parquet", ["customer_id", *scorer.attributes])
        customers = customers.merge(extra, on="customer_id", how="left")
    if scorer.policy == "lstm":
        customers = with_weeks(customers, read_weekly_events(run), run.dates.as_of)
    scores = score_everyone(run, scorer, customers)
    folder.write_table("forecast.parquet", pd.concat([customers["customer_id"], scores], axis=1))

    level, total = folder.read_json("level.json"), float(scores["expected_sales"].sum())
    forecast = {
        "total": total,
        "low": total * level["low_multiple"],
        "high": total * level["high_multiple"],
        "season_factor": level["season_factor"],
        "knows_season": level["knows_season"],
    }
    folder.write_json("forecast.json", forecast)
    record, months = pd.DataFrame(level["track_record"]), run.settings.horizon_months
    folder.write_finding("forecast", forecast_finding(forecast, record, len(scores), months))
