import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.commands.explain import describe, explain
from clv_tasks.errors import ClvError
from clv_tasks.targeting.circulation import circulation_finding
from clv_tasks.targeting.depth import best_depth
from clv_tasks.targeting.monitoring import (
    EarlierForecast,
    forecast_against_actual,
    stability_index,
)

# At a lift of 0.1, a margin of 0.5 and a cost of 10, a piece pays above 200 of sales.
CANDIDATES = pd.DataFrame(
    {"expected_sales": [1000, 500, 300, 150, 50], "margin_rate": 0.5, "lift": 0.1}
)


def test_the_best_depth_is_the_peak_of_the_running_profit():
    assert best_depth(np.array([3, -1, 2, -5])) == 3
    assert best_depth(np.array([-1, -2])) == 0


def test_the_break_even_depth_moves_with_the_lift_and_the_budget_has_a_price():
    selection = {"pieces": 2, "seeds": 1, "cut_by": "budget"}
    finding = circulation_finding(CANDIDATES, 10, selection, "assumed")
    assert finding.tables["lift_cases"].to_numpy().tolist() == [
        ["Half the lift", 2, 18, 15],
        ["Lift as used", 3, 60, 40],
        ["Double the lift", 4, 155, 90],
    ]
    assert "gives up about 20 " in finding.sentences[-1]


def test_no_eligible_household_gives_no_curve():
    finding = circulation_finding(CANDIDATES.head(0), 10, {}, "assumed")
    assert finding.sentences == ["No household is eligible, so there is no curve to draw."]


def test_the_stability_index_tells_a_shift_from_a_new_sample():
    before, again = np.random.default_rng(0).lognormal(size=(2, 5000))
    assert stability_index(before, again) < 0.02
    assert stability_index(before, 2 * again) > 0.25


def test_an_open_window_is_prorated_and_new_customers_do_not_count():
    expected = pd.Series({"a": 60.0, "b": 30.0, "not in the sample": 999.0})
    forecast = EarlierForecast("x", date(2026, 1, 1), date(2026, 4, 1), expected)
    purchases = pd.DataFrame(
        {
            "customer_id": ["a", "b", "new"],
            "order_date": pd.to_datetime(["2026-01-01", "2025-12-31", "2026-01-05"]),
            "gross_sales": 50.0,
            "returns": 5.0,
        }
    )
    row = forecast_against_actual([forecast], purchases, date(2026, 1, 31)).iloc[0]
    assert list(row.iloc[1:]) == pytest.approx([100 / 3, 30, 45, 50])


@pytest.mark.parametrize("reason", ["selected", "unprofitable", "holdout", "opted_out"])
def test_explain_gives_the_runs_own_decision_and_figures(scored, reason):
    scores = scored.folder.read_table("scores.parquet")
    row = scores[scores["reason"] == reason].iloc[0]
    result = json.loads(json.dumps(explain(scored.workspace, row["customer_id"])))
    assert (result["decision"], result["reason"]) == (row["decision"], reason)
    assert result["rank"] == scores["score"].rank(ascending=False, method="min")[row.name]
    assert f"{row['expected_sales']:,.2f} of net sales expected" in describe(result)
    assert (result["piece"] is None) == (reason == "opted_out")


def test_explain_takes_an_email_and_repeats_no_personal_detail(scored):
    ids = scored.folder.read_table("scores.parquet")["customer_id"]
    contacts = scored.folder.read_table("contacts.parquet").dropna(subset=["email", "address1"])
    person = (
        contacts[contacts["customer_id"].isin(ids)].drop_duplicates("email", keep=False).iloc[0]
    )
    result = explain(scored.workspace, person["email"].upper())
    assert result["customer_id"] == person["customer_id"]
    shown = json.dumps(result) + describe(result)
    assert not any(person[column] in shown for column in ("email", "last_name", "address1"))


def test_explain_says_what_it_cannot_find(scored):
    with pytest.raises(ClvError, match="no score for that customer"):
        explain(scored.workspace, "nobody@example.com")
    with pytest.raises(ClvError, match="has no run other with a list"):
        explain(scored.workspace, "1", run="other")
