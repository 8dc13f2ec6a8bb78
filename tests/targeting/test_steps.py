from dataclasses import replace

import pandas as pd
import pytest

from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_timeline
from clv_tasks.commands.explain import explain
from clv_tasks.config.models import ModelSettings
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.steps.backtest_policies import backtest_policies
from clv_tasks.steps.monitor_list import monitor_list
from clv_tasks.steps.score_customers import score_customers
from clv_tasks.windows import add_months, horizon_weeks


def publish(run, champion="forecast", pieces=None, assignments=None):
    ledger = Ledger.open(run.workspace)
    pieces = pieces or run.folder.read_json("selection.json")["pieces"]
    draft = Publication("earlier", run.dates.as_of, str(run.folder.path), champion, pieces)
    rows = run.folder.read_table("assignments.parquet") if assignments is None else assignments
    ledger.confirm(ledger.reserve(draft, rows, b""), "outbox")


def test_orders_on_or_after_the_date_and_the_order_of_rows_change_no_score(scored, score_retailer):
    day = str(scored.dates.as_of)

    def rewrite_the_future(folder):
        orders = pd.read_csv(folder / "orders.csv", dtype=str)
        is_later = orders["order_date"] >= day
        later = orders[is_later].iloc[::2]
        on_the_day = later.head(200).assign(order_date=day, order_id="on the day")
        changed = [later.assign(customer_id=later["customer_id"].array[::-1]), on_the_day]
        rows = pd.concat([orders[~is_later], *changed]).sample(frac=1, random_state=0)
        rows.to_csv(folder / "orders.csv", index=False)

    other = score_retailer(rewrite_the_future)
    sales = [run.folder.read_json("inputs.json")["gross_sales"] for run in (scored, other)]
    assert sales[0] != pytest.approx(sales[1], rel=0.01)
    for read in (
        lambda run: run.folder.read_table("forecast.parquet"),
        lambda run: pd.read_csv(run.folder.path / "backtest.csv"),
        lambda run: pd.DataFrame([run.folder.read_json("forecast.json")]),
    ):
        pd.testing.assert_frame_equal(read(other), read(scored), rtol=1e-9)


def test_the_backtest_file_holds_what_the_top_names_really_bought(scored):
    table = pd.read_csv(scored.folder.path / "backtest.csv")
    assert list(table) == ["as_of_date", "policy", "depth", "customers", "revenue", "profit"]
    assert table["as_of_date"].nunique() == 6
    rows = table[table["as_of_date"] == "2024-11-30"].set_index(["policy", "depth"])
    history = scored.folder.read_table("history.parquet")
    then = history[history["as_of_date"] == "2024-11-30"]
    top = then.nlargest(round(0.3 * len(then)), "net_sales")
    for key, chosen in {("past_value", 0.3): top, ("mail_everyone", 1.0): then}.items():
        revenue = chosen["outcome_net_sales"].sum()
        expected = [len(chosen), revenue, 0.35 * revenue - 0.75 * len(chosen)]
        assert list(rows.loc[key].iloc[1:]) == pytest.approx(expected)


def test_the_users_own_selection_meets_the_champion_at_equal_circulation(scored):
    table = scored.folder.read_findings()["backtest"].tables["your_selection"]
    history = scored.folder.read_table("history.parquet")
    mailed = history[history["was_mailed"].astype(float) > 0].groupby("as_of_date").size()
    assert list(table["Names"]) == list(mailed[table["As-of date"]])


def test_without_a_backtest_a_run_scores_with_the_base_model_and_says_what_is_left_out(copy_of_run):
    run = copy_of_run(policy="cart")
    history = run.folder.read_table("history.parquet")
    run.folder.write_table("history.parquet", history[history["as_of_date"] >= "2024-12-31"])
    backtest_policies(run)
    score_customers(run)

    champion = run.folder.read_json("champion.json")
    assert (champion["champion"], champion["lead_over_rfm"]) == ("pareto_nbd", None)
    model = CustomerBaseModel.from_dict(run.folder.read_json("base_model.json"))
    base = model.score(run.folder.read_table("features.parquet"), horizon_weeks(run.dates.as_of, 3))
    forecast = run.folder.read_table("forecast.parquet")
    # The season comes from daily sales, so it is known even where no backtest can be run.
    level = run.folder.read_json("forecast.json")
    assert level["knows_season"]
    seasonal = base["expected_net_sales"] * level["season_factor"]
    assert list(forecast["expected_sales"]) == pytest.approx(list(seasonal))
    said = " ".join(run.folder.read_findings()["backtest"].sentences)
    assert "Left out: the comparison of rankings" in said
    assert "asks for cart" in said
    assert pd.read_csv(run.folder.path / "backtest.csv").empty


def test_the_last_published_champion_holds_its_place(copy_of_run):
    run = copy_of_run(backtest_dates=1)
    publish(run, champion="advanced_rfm")
    backtest_policies(run)
    score_customers(run)
    assert run.folder.read_json("champion.json")["champion"] == "advanced_rfm"


def test_the_first_list_has_no_baseline(copy_of_run):
    run = copy_of_run()
    monitor_list(run)
    monitor = run.folder.read_json("monitor.json")
    assert (monitor["baseline"], monitor["pieces_ratio"], monitor["changes"]) == (None, None, [])


def test_a_list_is_held_against_the_last_published_one(copy_of_run):
    earlier, run = copy_of_run("0"), copy_of_run("1")
    rows = run.folder.read_table("assignments.parquet").query("is_addressee and not below_cut")
    pieces = run.folder.read_json("selection.json")["pieces"]
    publish(earlier, pieces=4 * pieces, assignments=rows.iloc[100:])
    earlier.folder.write_json("dates.json", vars(run.dates) | {"as_of": "2025-02-28"})
    monitor_list(run)

    monitor = run.folder.read_json("monitor.json")
    assert (monitor["baseline"], monitor["pieces_ratio"]) == ("earlier", 0.25)
    finding = run.folder.read_findings()["monitoring"]
    assert finding.metrics["new_share"] == pytest.approx(100 / len(rows))
    assert finding.metrics["score_drift"] == 0
    days = run.folder.read_table("purchases.parquet").query(
        "'2025-02-28' <= order_date < '2025-05-28'"
    )
    actual = finding.tables["forecast_against_actual"]["Actual"].item()
    assert actual == round(days["gross_sales"].sum() - days["returns"].sum())

    (earlier.folder.path / "forecast.parquet").unlink()  # as `clv prune` does
    monitor_list(run)
    assert "scores are gone" in run.folder.read_json("monitor.json")["changes"][-1]


def test_a_workspace_that_has_moved_still_knows_its_published_run(copy_of_run, tmp_path_factory):
    earlier = copy_of_run("0")
    earlier.folder.write_json("dates.json", vars(earlier.dates) | {"campaign": "earlier"})
    publish(earlier)
    copy_of_run("1")
    old, new = earlier.workspace.root, tmp_path_factory.mktemp("elsewhere") / "shop"
    workspace = replace(earlier.workspace, root=old.rename(new))

    run = Run.find(workspace, "1")
    monitor_list(run)
    assert run.folder.read_findings()["monitoring"].metrics["score_drift"] == 0
    customer = run.folder.read_table("scores.parquet")["customer_id"].iloc[0]
    assert explain(workspace, customer, run="0")["published"]
    assert not old.exists()


def test_a_covariate_named_twice_counts_once_at_past_dates(scored):
    models = ModelSettings(covariates=("income", "income"))
    settings = scored.settings.model_copy(update={"models": models})
    run = replace(scored, workspace=replace(scored.workspace, settings=settings))
    past = read_timeline(run, [add_months(run.dates.as_of, -3)]).snapshots[0]
    assert past.base.model.covariate_names == ["income"]
