"""Time selecting a list and writing the vendor's file, on simulated customers.

Usage: python benchmarks/selection.py [CUSTOMERS ...]
"""

import argparse
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from clv_tasks.adapters.run import Request, Run
from clv_tasks.config.reading import parse_settings
from clv_tasks.mailing.layout import render
from clv_tasks.simulation.contacts import draw_contacts, draw_opt_outs
from clv_tasks.steps.select_list import select_list
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.windows import resolve_dates
from clv_tasks.workspace import Workspace

TODAY = date(2027, 1, 1)
SETTINGS = {"inputs": {"orders": {"path": "orders.csv"}}, "mailing": {"countries": ["US"]}}


def scored_run(root: Path, customers: int) -> Run:
    """A run as scoring leaves it. Half the customers pay, 2% opt out and 5% are resting."""
    rng = np.random.default_rng(0)
    workspace = Workspace(root, parse_settings(SETTINGS, "the benchmark"))
    run = Run.create(workspace, Request(run_id="benchmark", trigger=TODAY))
    run.fix_dates(resolve_dates(TODAY, None, TODAY - timedelta(days=1), 7, None))
    contacts = draw_contacts(customers, rng)
    ids, sales = contacts[["customer_id"]], 25 * rng.lognormal(size=customers)
    forecast = ids.assign(
        p_alive=rng.random(customers),
        expected_purchases=sales / 60,
        expected_order_value=60.0,
        expected_sales=sales,
        clv=3 * sales,
        npv_ecm=2 * sales,
        score=sales,
        margin_rate=0.3,
    )
    resting = ids.sample(frac=0.05, random_state=0).assign(last_mail_date=TODAY)
    run.folder.write_table("contacts.parquet", contacts)
    run.folder.write_table("forecast.parquet", forecast)
    run.folder.write_table("suppressions.parquet", draw_opt_outs(contacts, rng))
    run.folder.write_table("last_mailed.parquet", resting)
    run.folder.write_json("lift.json", Lift(0.1, 0.05, 0.15, "assumed").to_dict())
    run.folder.write_json("inputs.json", {"customers": customers})
    return run


def measure(customers: int) -> str:
    with tempfile.TemporaryDirectory() as root:
        run = scored_run(Path(root), customers)
        started = time.perf_counter()
        select_list(run)
        selected = time.perf_counter()
        pieces = run.folder.read_table("list.parquet")
        run.folder.write_bytes("vendor.csv", render(pieces, run.settings.mailing.layout))
        written = time.perf_counter()
    return (
        f"| {customers:,} | {len(pieces):,} | {selected - started:.2f} | {written - selected:.2f} "
        f"| {(written - started) / customers * 1e6:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("customers", nargs="*", type=int, default=[100_000, 300_000, 1_000_000])
    sizes = parser.parse_args().customers
    print("| Customers | Pieces | Select (s) | Vendor's CSV (s) | Seconds a million customers |")
    print("|---:|---:|---:|---:|---:|")
    for customers in sizes:
        print(measure(customers), flush=True)


if __name__ == "__main__":
    main()
