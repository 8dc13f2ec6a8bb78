"""The lift estimator on real data: Hillstrom's experiment, and placebo campaigns on two logs.

    python benchmarks/lift.py DATA_FOLDER [--draws 1000]

Nobody is mailed in a placebo, so the true lift is zero. To plant one, the "mailed" households get
extra orders at random, worth 0.10 of their forecast on average.
"""

import argparse
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from datasets import write_config
from runs import fitted_run

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_repeat_sales, read_timeline
from clv_tasks.config.settings import Settings
from clv_tasks.mailing.holdout import assign
from clv_tasks.targeting.depth import best_depth, incremental_profit
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.effect import measure_lift, plain_difference
from clv_tasks.targeting.lift.own_tests import forecast_as_of

PLANTED_LIFT = 0.10
MIN_HISTORY_MONTHS = 6


@dataclass(frozen=True)
class Design:
    label: str
    response_days: int
    everyone: bool = False  # else the list that the default settings would choose
    campaigns: int = 1


DESIGNS = (
    Design("One list, 45 days", 45),
    Design("Everyone, 89 days", 89, everyone=True),
    Design("Three monthly lists, 45 days", 45, campaigns=3),
)


def hillstrom(data: Path) -> None:
    names = pd.read_csv(data / "hillstrom" / "experiment.csv.gz")
    print("| Hillstrom | Extra spend a name | 95% interval |\n|---|---|---|")
    for treatment in ("Mens E-Mail", "Womens E-Mail"):
        test = names[names["treatment"].isin([treatment, "No E-Mail"])]
        holdout = test["treatment"] != treatment
        effect = plain_difference(
            test.assign(holdout=holdout, probability=1 - holdout.mean(), sales=test["spend"])
        )
        print(f"| {treatment} | {effect.value:.3f} | ± {effect.half_width:.3f} |")


def monthly_forecasts(run: Run) -> dict[date, pd.DataFrame]:
    """Best customer first, for every month with enough history behind it and a closed window."""
    snapshots, sales = read_timeline(run).snapshots, read_repeat_sales(run)
    return {
        s.as_of: forecast_as_of(s.as_of, s.customers, snapshots, sales)
        .set_axis(s.customers["customer_id"])
        .sort_values("expected_sales", ascending=False, kind="stable")
        for s in snapshots
        if s.history_months >= MIN_HISTORY_MONTHS and s.window_end <= run.dates.as_of
    }


def with_sales(forecast: pd.DataFrame, purchases: pd.DataFrame, start: date, days: int):
    last = start + timedelta(days - 1)
    within = purchases[purchases["order_date"].between(pd.Timestamp(start), pd.Timestamp(last))]
    sales = (within["gross_sales"] - within["returns"]).groupby(within["customer_id"]).sum()
    rows = forecast.assign(response_net_sales=sales.reindex(forecast.index, fill_value=0))
    return rows.assign(household=pd.util.hash_array(rows.index.to_numpy(object)), cost=0.0)


def placebo(rows: pd.DataFrame, day: date, design: Design, draw: int, settings: Settings):
    money = settings.economics
    profit = incremental_profit(
        rows["expected_sales"], money.margin, money.assumed_lift, money.piece_cost
    )
    cut = len(rows) if design.everyone else best_depth(profit)
    share, secret = settings.mailing.holdout_share, str(draw).encode()
    drawn = assign(rows.index, cut, share, secret, str(day), settings.lift)
    members = rows.reset_index(drop=True).join(drawn)[drawn["assigned"]]
    return Campaign.from_ledger(str(day), day, members).households


def plant(households: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    value = households["order_value"]
    orders = rng.poisson(PLANTED_LIFT * households["forecast"] / value) * ~households["holdout"]
    return households.assign(sales=households["sales"] + orders * value)


def one_draw(campaigns: list[pd.DataFrame], rng: np.random.Generator) -> dict[str, float]:
    nothing, planted = measure_lift(campaigns), measure_lift([plant(c, rng) for c in campaigns])
    together = pd.concat(campaigns)
    plain = plain_difference(together)
    return {
        "households": len(together),
        "covers_zero": nothing.low <= 0 <= nothing.high,
        "covers_planted": planted.low <= PLANTED_LIFT <= planted.high,
        "planted": planted.value,
        "width": nothing.half_width,
        "plain_covers": plain.low <= 0 <= plain.high,
        "plain_width": plain.half_width / together["forecast"].mean(),
    }


def placebos(name: str, run: Run, draws: int) -> None:
    """The draws take the months in turn, so that no date is picked for its result."""
    forecasts, purchases = monthly_forecasts(run), run.folder.read_table("purchases.parquet")
    for design in DESIGNS:
        months = [
            (with_sales(forecast, purchases, day, design.response_days), day)
            for day, forecast in forecasts.items()
        ]
        rng, results = np.random.default_rng(0), []
        for draw in range(draws):
            first = draw % (len(months) - design.campaigns + 1)
            chosen = months[first : first + design.campaigns]
            campaigns = [placebo(*month, design, draw, run.settings) for month in chosen]
            results.append(one_draw(campaigns, rng))
        mean = pd.DataFrame(results).mean()
        print(
            f"| {name} | {design.label} | {mean.households:,.0f} | {mean.covers_zero:.1%} "
            f"| {mean.covers_planted:.1%} | {mean.planted:.3f} | ± {mean.width:.3f} "
            f"| ± {mean.plain_width:.3f} | {mean.plain_covers:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=1000)
    arguments = parser.parse_args()
    hillstrom(arguments.data)
    print(
        "\n| Log | Placebo | Households | Covers 0 | Covers planted 0.10 | Reads it as | Interval "
        "| Plain interval | Plain covers 0 |\n" + "|---" * 9 + "|"
    )
    for log in ("online_retail", "cdnow"):
        with TemporaryDirectory() as scratch:
            config = write_config(log, arguments.data, Path(scratch))
            placebos(log, fitted_run(config, date.today()), arguments.draws)
