"""Times each `clv` command on the simulated retailer, in the order of a month's work.

python benchmarks/commands.py [--customers 5000 1000000]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from pipeline import CLV, YARDSTICKS, cell, metered


def time_commands(folder: Path) -> dict[str, str]:
    times = {}

    def clv(command: str, *arguments: str) -> None:
        with metered([CLV, command, *arguments], folder) as meter:
            _, errors = meter.process.communicate()
            if meter.process.returncode:
                sys.exit(errors)
            times[f"clv {command}"] = cell(meter.lap())

    clv("--help")
    clv("init", "orders.csv", "--config", "new.yml")
    clv("check")
    clv("run", "--draft", "--campaign", "timed")
    [run] = (folder / "runs").iterdir()
    customer = pd.read_csv(run / "mail_list.csv", nrows=1, dtype=str)["customer_id"][0]
    clv("explain", customer)
    clv("publish", run.name)
    clv("forget", customer)
    clv("void", "timed")
    clv("prune")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, nargs="+", default=[5_000, 1_000_000])
    table = {}
    for customers in parser.parse_args().customers:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([*YARDSTICKS, "simulate", scratch, str(customers), "2"], check=True)
            table[f"{customers:,} customers"] = time_commands(Path(scratch))
    print(pd.DataFrame(table).to_markdown())


if __name__ == "__main__":
    main()
