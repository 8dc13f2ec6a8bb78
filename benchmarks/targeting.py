"""How well the monthly run's own steps rank, forecast and cut, with default settings.

    python benchmarks/targeting.py DATA [--sets development unseen rare small]

For each date, a new workspace gets only the orders and mailings from before it.
"""

import argparse
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import yaml
from datasets import write_config
from runs import fitted_run

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_timeline
from clv_tasks.inputs.load import load_files
from clv_tasks.steps.backtest_policies import backtest_policies
from clv_tasks.steps.measure_mailings import measure_mailings
from clv_tasks.steps.score_customers import score_customers
from clv_tasks.steps.select_list import select_list
from clv_tasks.targeting.depth import best_depth, incremental_profit
from clv_tasks.targeting.policies import POLICIES
from clv_tasks.targeting.ranking import rank_order, seeded_draw
from clv_tasks.windows import add_months
from clv_tasks.workspace import Workspace

RIVALS = ("rfm", "advanced_rfm", "past_value", "logistic", "cart", "npv_ecm")
DEPTHS = (0.1, 0.3)


@dataclass(frozen=True)
class Case:
    log: str
    dates: str
    keep_purchases: float = 1.0  # a random share of customer-days: rarer buyers
    keep_customers: float = 1.0


QUARTERS = "2011-03-01 2011-06-01 2011-09-01"
SETS = {
    # Looked at while the methods were built.
    "development": [
        Case("cdnow", "1997-10-01 1998-01-01 1998-04-01"),
        Case("online_retail", " ".join(f"2011-{month:02}-01" for month in range(3, 10))),
        Case("complete_journey", "2017-09-01 2017-10-01"),
    ],
    # Looked at once. They led to the 13-month rule and to more caution with small shifts.
    "validation": [
        Case("cdnow", "1997-09-15 1997-11-15 1998-01-15 1998-02-15 1998-03-15"),
        Case("online_retail", "2010-08-15 2010-10-15 2010-12-15 2011-02-15 2011-05-15 2011-08-15"),
    ],
    # These three were first run after the methods were fixed.
    "unseen": [
        Case("cdnow", "1997-08-23 1997-12-08 1998-02-08 1998-03-23"),
        Case("online_retail", "2010-09-23 2011-01-23 2011-04-08 2011-07-23"),
        Case("complete_journey", "2017-07-23 2017-09-23"),
    ],
    "rare": [Case("online_retail", QUARTERS, keep_purchases=0.15)],
    "small": [Case("online_retail", QUARTERS, keep_customers=0.08)],
}


def read_log(case: Case, data: Path, scratch: Path) -> dict[str, pd.DataFrame]:
    """Each input as the product's reader cleans it, with the columns that were given."""
    workspace = Workspace.open(write_config(case.log, data, scratch))
    with duckdb.connect() as con:
        summary = load_files(con, workspace.settings.inputs, scratch, b"", date.today(), "raw")
        tables = {name: con.table(f"raw.{name}").df() for name in summary.columns}
    orders = tables["orders"]
    days = orders["customer_id"] + orders["order_date"].astype(str)
    tables["orders"] = orders[
        (seeded_draw(days, 1) < case.keep_purchases)
        & (seeded_draw(orders["customer_id"], 2) < case.keep_customers)
    ]
    return {name: table.dropna(axis="columns", how="all") for name, table in tables.items()}


def run_product(tables: dict[str, pd.DataFrame], day: date, folder: Path) -> Run:
    folder.mkdir()
    for name, table in tables.items():
        dated = table.filter(["order_date", "mail_date"])
        table[(dated < pd.Timestamp(day)).all(axis=1)].to_parquet(folder / f"{name}.parquet")
    inputs = {name: {"path": f"{name}.parquet"} for name in tables}
    (folder / "clv.yml").write_text(yaml.safe_dump({"inputs": inputs}))
    run = fitted_run(folder / "clv.yml", day)
    for step in (backtest_policies, score_customers, measure_mailings, select_list):
        step(run)
    return run


def judge(run: Run, orders: pd.DataFrame) -> dict:
    start, settings = run.dates.as_of, run.settings
    end = add_months(start, settings.horizon_months)
    later = orders[orders["order_date"].between(str(start), str(end), inclusive="left")]
    sales = later.groupby("customer_id")["amount"].sum()
    scores = run.folder.read_table("scores.parquet").set_index("customer_id")
    actual = sales.reindex(scores.index).fillna(0).sum()

    def captured(name: str, score: np.ndarray, ids: pd.Series) -> dict:
        ranked = sales.reindex(ids).fillna(0).to_numpy()[rank_order(score, ids, settings.seed)]
        return {(name, d): ranked[: round(d * len(ids))].sum() / ranked.sum() for d in DEPTHS}

    shares = captured("default", scores["score"], scores.index)
    known = read_timeline(run).today
    customers = known.today.base.add_to(known.today.customers, lifetime=True)
    for name in RIVALS:
        ranking = POLICIES[name].fit(known).predict(customers)
        shares |= captured(name, ranking, customers["customer_id"])

    ranked = run.folder.read_table("candidates.parquet")
    came = sales.reindex(ranked["customer_id"]).fillna(0)
    earned = incremental_profit(
        came, ranked["margin_rate"], ranked["lift"], settings.economics.piece_cost
    )
    # Holdouts above the cut are part of the chosen depth. The test sample below it is not.
    above_cut = run.folder.read_table("assignments.parquet").query("not below_cut")
    chosen = ranked["customer_id"].isin(above_cut["customer_id"])
    forecast = run.folder.read_json("forecast.json")
    return shares | {
        "champion": run.folder.read_json("champion.json")["champion"],
        "error": forecast["total"] / actual - 1,
        "base error": customers["expected_net_sales"].sum() / actual - 1,
        "covered": forecast["low"] <= actual <= forecast["high"],
        "earned": earned[chosen.to_numpy()].sum(),
        "hindsight": earned[: best_depth(earned)].sum(),
    }


def summarise(results: pd.DataFrame) -> dict[str, str]:
    row = {"Dates": str(len(results))}
    for depth in DEPTHS:
        best = max(RIVALS, key=lambda name: results[name, depth].mean())
        row[f"Top {depth:.0%}: default"] = f"{results['default', depth].mean():.3f}"
        row[f"Top {depth:.0%}: best rival"] = f"{results[best, depth].mean():.3f} ({best})"
    return row | {
        "Error of total": f"{results['error'].abs().mean():.1%}",
        "Pareto/NBD's error": f"{results['base error'].abs().mean():.1%}",
        "In 80% range": str(results["covered"].sum()),
        "Profit of best depth": f"{results['earned'].sum() / results['hindsight'].sum():.1%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    arguments, results = parser.parse_args(), {}
    for name, case in [(chosen, case) for chosen in arguments.sets for case in SETS[chosen]]:
        with tempfile.TemporaryDirectory() as scratch:
            tables, rows = read_log(case, arguments.data, Path(scratch)), []
            for day in case.dates.split():
                run = run_product(tables, date.fromisoformat(day), Path(scratch) / day)
                rows.append(row := judge(run, tables["orders"]))
                errors = f"{row['error']:+.1%}, Pareto/NBD {row['base error']:+.1%}"
                profit = f"profit {row['earned']:,.0f} of {row['hindsight']:,.0f}"
                print(f"{case.log} {day} {row['champion']}: total {errors}; {profit}", flush=True)
        results[f"{case.log}, {name}"] = pd.DataFrame(rows)
    table = pd.DataFrame({label: summarise(rows) for label, rows in results.items()}).T
    print(f"\n{table.to_markdown(disable_numparse=True)}\n")
    pooled = summarise(pd.concat(results.values()))
    print({key: pooled[key] for key in ("Dates", "In 80% range", "Profit of best depth")})


if __name__ == "__main__":
    main()
