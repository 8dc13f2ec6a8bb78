"""Time loading a CSV file of simulated orders, against DuckDB's own read_csv into a table.

Usage: python benchmarks/loading.py [--lines 10000000] [--repeats 3]

Each load runs in a fresh process, into a fresh database file, under the same memory limit.
"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context
from pathlib import Path

import duckdb
import pyarrow  # noqa: F401  (loaded on first use otherwise, inside the timing)

from clv_tasks.config.inputs import Inputs
from clv_tasks.config.warehouse import WarehouseSettings
from clv_tasks.inputs.load import load_files

TODAY = date(2027, 1, 1)
MEMORY_MB = WarehouseSettings().memory_mb


def write_orders(path: Path, lines: int) -> None:
    """Three years, two lines an order and ten a customer. One order in fifty has no customer."""
    with duckdb.connect(config={"memory_limit": "1GB"}) as con:
        con.execute("set enable_progress_bar = false")
        con.execute(
            f"""copy (
                select 100000 + i // 2 as order_id,
                    if(i // 2 % 50 = 0, null, 'C' || (hash(i // 2) % {lines // 10})) as customer_id,
                    date '2024-01-01' + (i * 1095 // {lines})::int as order_date,
                    1000 + hash(i, 1) % 2000 as product_id,
                    ['Garden', 'Home', 'Kitchen', 'Menswear', 'Toys'][1 + product_id::int % 5]
                        as category,
                    if(hash(i, 2) % 20 = 0, -1, 1 + i % 3) as quantity,
                    round(quantity * (500 + hash(i, 3) % 9500) / 100, 2) as amount
                from range({lines}) as numbers(i)
            ) to '{path}'"""
        )


def load(reader: str, orders: Path) -> tuple[float, float, float, float]:
    """Seconds, CPU seconds, peak MB, and the gross sales that reached the table."""
    with tempfile.TemporaryDirectory(dir=orders.parent) as folder:
        con = duckdb.connect(f"{folder}/load.duckdb", config={"memory_limit": f"{MEMORY_MB}MB"})
        con.execute("set enable_progress_bar = false")
        started, cpu_started = time.perf_counter(), time.process_time()
        if reader == "read_csv":
            con.execute(f"create table orders as from read_csv('{orders}')")
        else:
            inputs = Inputs.model_validate({"orders": orders.name})
            load_files(con, inputs, orders.parent, b"key", TODAY, "main")
        con.execute("checkpoint")
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        sales = con.sql(
            "select fsum(amount) from orders where amount > 0 and customer_id is not null"
        ).fetchall()[0][0]
        con.close()
    return seconds, cpu_seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), round(sales, 2)


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    runs = {"read_csv": [], "load_files": []}
    with tempfile.TemporaryDirectory() as folder:
        orders = Path(folder) / "orders.csv"
        in_fresh_process(write_orders, orders, arguments.lines)
        print(f"{arguments.lines:,} simulated lines, {orders.stat().st_size / 1e6:,.0f} MB.\n")
        for _ in range(arguments.repeats):
            for reader, results in runs.items():
                results.append(in_fresh_process(load, reader, orders))
    medians = {r: [statistics.median(x) for x in zip(*runs[r], strict=True)] for r in runs}
    print("| Reader | Seconds | × read_csv | CPU seconds | Peak MB | Gross sales |")
    print("|---|--:|--:|--:|--:|--:|")
    for reader, (seconds, cpu, peak, sales) in medians.items():
        ratio = seconds / medians["read_csv"][0]
        print(
            f"| {reader} | {seconds:.1f} | {ratio:.2f} | {cpu:.1f} | {peak:,.0f} | {sales:,.2f} |"
        )


if __name__ == "__main__":
    main()
