"""A run's marts as the recurrent networks take them. Importing this needs the `neural` extra."""

from dataclasses import replace

import pandas as pd

from clv_tasks.adapters.events import read_daily_events
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_repeat_sales, read_timeline
from clv_tasks.neural.rfm_steps import HISTORY_COLUMNS, with_clumpiness
from clv_tasks.neural.study import NetworkStudy


def read_network_study(run: Run) -> NetworkStudy:
    timeline = replace(read_timeline(run), events=read_daily_events(run))
    return NetworkStudy(timeline, read_rfm_history(run), read_repeat_sales(run))


def read_rfm_history(run: Run) -> pd.DataFrame:
    history = run.folder.read_table("history.parquet", HISTORY_COLUMNS)
    if run.settings.neural.clumpiness:
        return with_clumpiness(history, run.folder.read_table("purchases.parquet"))
    return history
