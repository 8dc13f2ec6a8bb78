"""The recurrent networks: their accuracy on public logs, and their speed on simulated ones.

    python benchmarks/networks.py accuracy DATA_FOLDER [--logs NAME ...] [--months 3] [--seed 0]
    python benchmarks/networks.py speed [--customers 20000 200000]

Accuracy is the study's own test, on each of the last windows that do not overlap.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

import pandas as pd
import psutil
import yaml
from datasets import NAMES, write_config
from pipeline import Meter, cell, time_dag
from runs import fitted_run

from clv_tasks.adapters.events import read_weekly_events
from clv_tasks.adapters.networks import read_network_study, read_rfm_history
from clv_tasks.adapters.run import Run
from clv_tasks.neural.lstm import Lstm
from clv_tasks.neural.rfm import RfmNetwork
from clv_tasks.neural.sequences import with_weeks
from clv_tasks.simulation.files import write_retailer
from clv_tasks.steps.study_networks import study_networks


def prepare(config: Path, **settings: object) -> Run:
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | settings))
    return fitted_run(config, date.today(), "study")


def accuracy(arguments: argparse.Namespace, scratch: Path) -> None:
    for name in arguments.logs:
        config = write_config(name, arguments.data, scratch / name)
        run = prepare(config, horizon_months=arguments.months, seed=arguments.seed)
        study = read_network_study(run)
        windows = study.timeline.closed_by(run.dates.as_of)[:: -arguments.months]
        tests = {str(w.as_of): study.test(w).tables for w in windows[: arguments.windows]}
        for table in ("network_errors", "rfm_next_month"):
            if found := {day: tables[table] for day, tables in tests.items() if table in tables}:
                rows = pd.concat(found, names=["From"]).reset_index(level=0)
                print(f"\n{name}\n\n{rows.to_markdown(index=False, floatfmt=',.3f')}", flush=True)


def time_networks(run_dir: str) -> dict[str, str]:
    run, meter = Run.open(run_dir), Meter(psutil.Process())
    settings, as_of, laps = run.settings.neural, run.dates.as_of, {}
    customers = run.folder.read_table("features.parquet", ["customer_id"])
    customers = with_weeks(customers, read_weekly_events(run), as_of)
    laps["LSTM: read the weeks"] = meter.lap()
    lstm, _ = Lstm.fit(customers, as_of, settings)
    laps["LSTM: train"] = meter.lap()
    lstm.forecast(customers, 13)
    laps["LSTM: forecast 13 weeks"] = meter.lap()
    history = read_rfm_history(run)
    laps["RFM network: read the months"] = meter.lap()
    network, _ = RfmNetwork.fit(history, 3, settings)
    laps["RFM network: train"] = meter.lap()
    network.forecast(history)
    laps["RFM network: forecast 3 months"] = meter.lap()
    seconds, gigabytes = zip(*laps.values(), strict=True)
    laps["All of the above"] = sum(seconds), max(gigabytes)
    return {name: cell(lap) for name, lap in laps.items()}


def time_task(run_dir: str) -> dict[str, str]:
    meter = Meter(psutil.Process())
    study_networks(Run.open(run_dir))
    return {"The study's task, which trains each twice": cell(meter.lap())}


def speed(arguments: argparse.Namespace, scratch: Path) -> None:
    columns = {}
    for customers in arguments.customers:
        config = write_retailer(scratch / str(customers), customers)
        run = prepare(config, warehouse={"sample_customers": customers})
        jobs = (
            [time_networks, time_task] if customers == min(arguments.customers) else [time_networks]
        )
        cells = columns[f"{customers:,} customers"] = {}
        for job in jobs:
            # A new process for each, so that none inherits compiled code or memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                cells |= fresh.submit(job, str(run.folder.path)).result()
    print(pd.DataFrame(columns).fillna("").to_markdown())
    demo = write_retailer(scratch / "demo").parent
    print(f"\nOne `clv run` of the demo: {cell(time_dag('run', demo)['whole DAG'])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("accuracy")
    command.set_defaults(job=accuracy)
    command.add_argument("data", type=Path)
    command.add_argument("--logs", nargs="+", choices=NAMES, default=["online_retail", "cdnow"])
    command.add_argument("--months", type=int, default=3)
    command.add_argument("--windows", type=int, default=4)
    command.add_argument("--seed", type=int, default=0)
    command = commands.add_parser("speed")
    command.set_defaults(job=speed)
    command.add_argument("--customers", type=int, nargs="+", default=[20_000, 200_000])
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        chosen.job(chosen, Path(folder))
