"""Time the ledger, and publishing a whole list, on simulated customers.

Usage: python benchmarks/delivery.py [--ledger-url-env NAME] [CUSTOMERS ...]

The ledger is SQLite, unless NAME holds the URL of a PostgreSQL database that the benchmark may
make scratch schemas in.
"""

import argparse
import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from selection import SETTINGS, TODAY, scored_run

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.ledger_store import Store
from clv_tasks.adapters.publishing import release
from clv_tasks.adapters.publishing_rules import SUITES
from clv_tasks.adapters.run import Run
from clv_tasks.commands.forget import forget
from clv_tasks.config.reading import parse_settings
from clv_tasks.steps.select_list import select_list
from clv_tasks.workspace import Workspace

SCRATCH_URL = "CLV_BENCHMARK_LEDGER_URL"


def selected_run(root: Path, customers: int, delivery: dict[str, str]) -> Run:
    """Pieces so cheap that every eligible household is assigned: the most a ledger can be given."""
    scored = scored_run(root, customers)
    scored.folder.read_table("suppressions.parquet").to_csv(root / "opt_outs.csv", index=False)
    values = SETTINGS | {
        "inputs": SETTINGS["inputs"] | {"suppressions": {"path": "opt_outs.csv"}},
        "economics": {"margin": 0.3, "piece_cost": 0.001},
        "delivery": delivery,
    }
    run = Run.create(Workspace(root, parse_settings(values, "the benchmark")), scored.request)
    select_list(run)
    run.folder.write_json("champion.json", {"champion": "simulated"})
    for suite in SUITES:
        run.folder.write_json(f"checks/{suite}.json", {"success": True})
    return run


@contextmanager
def empty_ledger(variable: str | None) -> Iterator[dict[str, str]]:
    if variable is None:
        yield {}
        return
    store, schema = Store.postgres(os.environ[variable]), f"benchmark_{uuid.uuid4().hex}"
    url = store.engine.url.update_query_dict({"options": f"-csearch_path={schema}"})
    os.environ[SCRATCH_URL] = url.render_as_string(hide_password=False)
    with store.writing() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
    try:
        yield {"ledger_url_env": SCRATCH_URL}
    finally:
        with store.writing() as connection:
            connection.exec_driver_sql(f"DROP SCHEMA {schema} CASCADE")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(customers: int, variable: str | None) -> str:
    with tempfile.TemporaryDirectory() as root, empty_ledger(variable) as delivery:
        run = selected_run(Path(root), customers, delivery)
        ledger = Ledger.open(run.workspace)
        publishing = seconds(lambda: release(run, run.workspace, TODAY))
        reading = seconds(ledger.assignments)
        rows = len(ledger.assignments())
        pieces = run.folder.read_table("list.parquet", ["customer_id"])["customer_id"]
        forgetting = seconds(lambda: forget(run.workspace, pieces[0]))
    return (
        f"| {'PostgreSQL' if variable else 'SQLite'} | {customers:,} | {rows:,} | {len(pieces):,} "
        f"| {publishing:.2f} | {reading:.2f} | {forgetting:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ledger-url-env", metavar="NAME")
    parser.add_argument("customers", nargs="*", type=int, default=[120_000, 1_200_000])
    arguments = parser.parse_args()
    print("| Ledger | Customers | Ledger rows | Pieces | Publish (s) | Read all (s) | Forget (s) |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for customers in arguments.customers:
        print(measure(customers, arguments.ledger_url_env), flush=True)


if __name__ == "__main__":
    main()
