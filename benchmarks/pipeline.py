"""Times a whole DAG on the simulated retailer, task by task, beside two yardsticks.

    python benchmarks/pipeline.py [--study] [--customers 10000 100000 1000000]

The yardsticks are the script that lifetimes' quickstart teaches, and the bare start-up of Airflow,
dbt, Great Expectations and MLflow. Memory is the resident size of the process and its children.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil

CLV = str(Path(sys.executable).with_name("clv"))
YARDSTICKS = [sys.executable, str(Path(__file__).with_name("yardsticks.py"))]


class Meter:
    """Seconds and peak memory of a running process, since the last lap."""

    def __init__(self, process: psutil.Popen) -> None:
        self.process, self.peak, self.since = process, 0, time.perf_counter()
        threading.Thread(target=self._sample, daemon=True).start()

    def _sample(self) -> None:
        while self.process.is_running():
            with suppress(psutil.Error):
                family = [self.process, *self.process.children(recursive=True)]
                self.peak = max(self.peak, sum(p.memory_info().rss for p in family))
            time.sleep(0.1)

    def lap(self) -> tuple[float, float]:
        now, peak, self.peak = time.perf_counter(), self.peak, 0
        seconds, self.since = now - self.since, now
        return seconds, peak / 1e9


@contextmanager
def metered(command: list[str], folder: Path) -> Iterator[Meter]:
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=folder, **pipes) as process:
        yield Meter(process)


def time_dag(command: str, folder: Path) -> dict[str, tuple[float, float]]:
    with metered([CLV, command], folder) as meter:
        lines = [(line, meter.lap()) for line in meter.process.stderr]
        if meter.process.wait():
            sys.exit("".join(line for line, _ in lines))
        lines.append(("exit", meter.lap()))
    laps: dict[str, tuple[float, float]] = {}
    for line, (seconds, peak) in lines:
        if line.startswith("    "):  # news from within the task before
            task, (before, earlier_peak) = laps.popitem()
            laps[task] = before + seconds, max(peak, earlier_peak)
        else:
            laps[line.split()[0]] = seconds, peak
    seconds, gigabytes = zip(*laps.values(), strict=True)
    return laps | {"whole DAG": (sum(seconds), max(gigabytes))}


def time_yardstick(name: str, folder: Path, limit_seconds: float) -> str:
    with metered([*YARDSTICKS, name], folder) as meter:
        try:
            _, errors = meter.process.communicate(timeout=limit_seconds)
        except subprocess.TimeoutExpired:
            meter.process.kill()
            return f"stopped at {cell(meter.lap())}"
        failure = f" and failed: {errors.splitlines()[-1]}" if meter.process.returncode else ""
        return cell(meter.lap()) + failure


def cell(lap: tuple[float, float]) -> str:
    # A task can end between two samples of memory.
    return f"{lap[0]:.1f} s" + (f", {lap[1]:.2f} GB" if lap[1] else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--study", action="store_true", help="time clv_study instead")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--yardstick-limit", type=float, default=3600, help="seconds; 0 skips them")
    options = parser.parse_args()

    table = {}
    for customers in options.customers:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            subprocess.run(
                [*YARDSTICKS, "simulate", scratch, str(customers), str(options.seed)], check=True
            )
            laps = time_dag("study" if options.study else "run", folder)
            column = {task: cell(lap) for task, lap in laps.items()}
            for name in (
                ("startup", "lifetimes") if options.yardstick_limit and not options.study else ()
            ):
                column[f"yardstick: {name}"] = time_yardstick(name, folder, options.yardstick_limit)
            table[f"{customers:,} customers"] = column
    print(pd.DataFrame(table).to_markdown())


if __name__ == "__main__":
    main()
