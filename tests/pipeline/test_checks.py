"""Each suite stops a run, and names the rule and the count."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.run import Request, Run
from clv_tasks.errors import ClvError
from clv_tasks.steps.check_features import check_features
from clv_tasks.steps.check_inputs import check_inputs
from clv_tasks.steps.check_list import check_list
from clv_tasks.steps.check_scores import check_scores
from clv_tasks.windows import RunDates
from clv_tasks.workspace import Workspace

AS_OF = date(2026, 6, 1)
SETTINGS = """
inputs: {orders: {path: orders.csv}}
economics: {margin: 0.3, piece_cost: 1}
mailing: {publish: true, budget: 3}
"""


def start(folder, **request):
    (folder / "clv.yml").write_text(SETTINGS)
    run = Run.create(
        Workspace.open(folder / "clv.yml"), Request(run_id="r", trigger=AS_OF, **request)
    )
    run.fix_dates(RunDates(AS_OF, AS_OF, AS_OF, "june"))
    write_days(run, [50] * 120)
    return run


def write_days(run, customers):
    dates = pd.date_range(end="2026-05-31", periods=len(customers))
    days = pd.DataFrame({"order_date": dates, "customers": customers, "returns": 0.0})
    run.folder.write_table("order_days.parquet", days.assign(gross_sales=days["customers"] * 10.0))


def write_list(run, ids, opted_out=(), held_out=(), baseline=None):
    pieces = pd.DataFrame({"customer_id": ids, "household": ids, "key_code": "A", "is_seed": False})
    run.folder.write_table("list.parquet", pieces)
    for name, listed in (("suppressions", opted_out), ("assignments", held_out)):
        rows = pd.DataFrame({"customer_id": pd.Series(listed, dtype="string"), "holdout": True})
        run.folder.write_table(f"{name}.parquet", rows)
    run.folder.write_json("monitor.json", {"baseline": baseline, "min_ratio": 0.5, "max_ratio": 2})


@pytest.fixture
def run(tmp_path):
    return start(tmp_path)


def test_nearly_empty_last_days_are_named(run):
    check_inputs(run)
    assert run.folder.read_json("checks/inputs.json")["success"]

    write_days(run, [50] * 117 + [2, 1, 1])
    with pytest.raises(ClvError, match=r"not nearly empty \(2026-05-29, 2026-05-30, 2026-05-31\)"):
        check_inputs(run)
    assert not run.folder.read_json("checks/inputs.json")["success"]


def test_a_recent_gap_stops_the_run_and_an_old_one_warns(run):
    write_days(run, [50] * 200 + [0] * 30 + [50] * 60)
    with pytest.raises(ClvError, match="last six months have no long gap"):
        check_inputs(run)

    write_days(run, [50] * 60 + [0] * 30 + [50] * 200)
    check_inputs(run)
    assert [r["status"] for r in run.folder.read_json("checks/inputs.json")["rules"]].count(
        "warning"
    ) == 1


def test_impossible_features_are_counted(run):
    features = pd.DataFrame({"x": 1, "t_x": [1.0, 9.0], "tenure_weeks": 5.0, "net_sales": 8.0})
    features = features.assign(days_since_last_purchase=3, mean_order_value=4.0)
    run.folder.write_table("features.parquet", features)
    with pytest.raises(ClvError, match=r"within the time observed \(1 of 2 rows"):
        check_features(run)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_score_that_is_not_finite_stops_the_run(run, bad):
    scores = pd.DataFrame({"customer_id": ["a", "b"], "p_alive": 0.5, "score": [1.0, bad]})
    scores = scores.assign(expected_purchases=1.0, expected_order_value=9.0, expected_sales=9.0)
    run.folder.write_table("forecast.parquet", scores)
    run.folder.write_table("features.parquet", pd.DataFrame({"x": [0, 1]}))
    with pytest.raises(ClvError, match=r"finite number \(1 of 2 rows"):
        check_scores(run)


@pytest.mark.parametrize(
    ("ids", "options", "message"),
    [
        (["kim", "kim"], {}, r"listed twice \(2 of 2 rows"),
        (["kim", "b"], {"opted_out": ["kim"]}, r"suppressed or erased \(1 of 2 rows"),
        (["kim", "b"], {"held_out": ["kim"]}, r"in the holdout \(1 of 2 rows"),
        (["kim", "b", "c", "d"], {}, r"within the budget .* \(found 4; upper limit 3\)"),
    ],
)
def test_a_wrong_list_is_stopped_without_naming_anyone(run, ids, options, message):
    write_list(run, ids, **options)
    with pytest.raises(ClvError, match=message):
        check_list(run)
    assert b"kim" not in run.folder.read_bytes("checks/list.json")


def test_an_empty_list_passes(run):
    write_list(run, pd.Series([], dtype="string"))
    check_list(run)
    assert run.folder.read_json("checks/list.json")["success"]


def test_a_collapsed_list_needs_accepting(run, tmp_path):
    ledger = Ledger.open(run.workspace)
    may = Publication("may", date(2026, 5, 1), "earlier", "rfm_cells", pieces=100)
    ledger.confirm(ledger.reserve(may, ledger.assignments(), b""), "outbox")
    write_list(run, ["a", "b"], baseline="may")

    with pytest.raises(ClvError, match=r"collapsed .*found 2; lower limit 50.*--accept-change"):
        check_list(run)
    check_list(start(tmp_path, accept_change=True))
    assert run.folder.read_json("checks/list.json")["success"]
