import json
from datetime import date

import numpy as np
import pytest

from clv_tasks.config.lift import LiftSettings
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.targeting.lift.evidence import weigh_evidence
from clv_tasks.targeting.lift.finding import lift_finding
from clv_tasks.targeting.lift.planning import need_from_evidence, need_from_forecast

SETTINGS = LiftSettings()


def test_without_campaigns_lift_is_the_assumption_with_its_width():
    lift = weigh_evidence([], 0.1, SETTINGS).lift
    assert lift.source == "assumed"
    assert (lift.value, lift.low, lift.high) == pytest.approx((0.1, 0, 0.2))
    narrow = weigh_evidence([], 0.1, LiftSettings(assumption_width=0.02)).lift
    assert narrow.high == pytest.approx(0.12)


def test_lift_moves_from_the_assumption_to_the_truth_as_evidence_grows(campaign):
    small, large = (
        weigh_evidence([campaign(households=n, lift=0.3)], 0.05, SETTINGS).lift
        for n in (300, 60_000)
    )
    assert small.source == large.source == "measured"
    assert small.evidence_weight < 0.4 < 0.9 < large.evidence_weight
    assert small.value < 0.2
    assert large.value == pytest.approx(0.3, abs=0.03)


def test_a_campaign_one_half_life_older_counts_half(campaign):
    old = campaign(date(2024, 1, 8), households=40_000, lift=0.6)
    new = campaign(date(2026, 1, 8), households=40_000, lift=0)
    assert weigh_evidence([old, new], 0.1, SETTINGS).measured.value == pytest.approx(0.2, abs=0.03)


def test_one_lift_for_all_unless_the_data_shows_otherwise(campaign):
    lifts = [weigh_evidence([campaign()], 0.1, SETTINGS).lift for _ in range(20)]
    assert sum(bool(lift.segment_values) for lift in lifts) <= 1


def test_a_real_difference_between_segments_reaches_the_list(campaign):
    tested = campaign(households=60_000, lift=lambda forecast: np.where(forecast < 60, 0.3, 0.05))
    lift = weigh_evidence([tested], 0.1, SETTINGS).lift
    assert lift.for_ranked([500, 20]) == pytest.approx([0.05, 0.3], abs=0.05)
    assert Lift.from_dict(json.loads(json.dumps(lift.to_dict()))) == lift


def test_a_negative_estimate_makes_no_piece_pay():
    assert Lift(-0.02, -0.05, 0.01, "measured").for_ranked([10, 500]).tolist() == [0, 0]


def test_mailing_the_names_asked_for_gives_a_firm_answer(campaign, members):
    first = campaign()
    need = need_from_evidence([first], weigh_evidence([first], 0.1, SETTINGS).measured, 0.03)
    enough = campaign(households=4000 + round(need.more_names / 0.8))
    measured = weigh_evidence([enough], 0.1, SETTINGS).measured
    assert measured.half_width == pytest.approx(0.03, rel=0.12)
    guess = need_from_forecast(members(), holdout_share=0.2, window_share=0.5, firm_width=0.03)
    assert 1 < guess.more_names / (3200 + need.more_names) < 2


@pytest.mark.parametrize(
    ("design", "opening", "charts"),
    [
        ({}, "Lift is measured", 2),
        ({"households": 30}, "Lift is assumed", 0),
        ({"probability": 1}, "Lift is assumed", 0),
    ],
)
def test_the_report_says_whether_lift_is_measured(campaign, design, opening, charts):
    campaigns = [campaign(**design)]
    evidence = weigh_evidence(campaigns, 0.1, SETTINGS)
    finding = lift_finding(campaigns, evidence, None, 0.3, SETTINGS, [])
    assert finding.sentences[0].startswith(opening)
    assert len(finding.charts) == charts
    assert all({chart.x, *chart.y} <= set(finding.tables[chart.table]) for chart in finding.charts)
