import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clv_tasks.config.lift import LiftSettings
from clv_tasks.mailing.holdout import assign


def draw(households=10_000, cut=4000, share=0.1, secret=b"key", campaign="2026-01", limit=None):
    keys = [f"home {i}" for i in range(households)] if isinstance(households, int) else households
    rows = assign(keys, cut, share, secret, campaign, LiftSettings(), limit)
    return rows.assign(mailed=rows["assigned"] & ~rows["holdout"]).set_axis(keys)


def held_out(rows):
    return set(rows.index[rows["holdout"]])


def test_each_band_above_the_cut_holds_out_its_exact_share():
    above = draw().query("not below_cut")
    assert above["assigned"].all()
    assert above.groupby("band")["holdout"].sum().to_dict() == dict.fromkeys(range(1, 6), 80)


def test_the_draw_is_the_same_in_every_process_and_version():
    assert held_out(draw(20, 20)) == {"home 8", "home 0"}


@pytest.mark.parametrize("change", [{"campaign": "2026-02"}, {"secret": b"other"}])
@pytest.mark.parametrize("households", [10_000, list(range(10_000))], ids=["text", "numbers"])
def test_another_campaign_or_secret_draws_independently(change, households):
    first, second = (held_out(draw(households, 10_000, **c)) for c in ({}, change))
    assert 70 < len(first & second) < 130


def test_a_revised_list_keeps_nearly_all_of_its_holdout():
    original = draw()
    revised = draw([key for i, key in enumerate(original.index) if i % 100], cut=3960)
    assert len(held_out(revised) - held_out(original)) < 0.05 * len(held_out(revised))


def test_households_are_mailed_as_often_as_their_probability_says():
    draws = [draw(200, 100, 0.2, campaign=str(i)) for i in range(200)]
    mailed = np.mean([rows["mailed"][:100] for rows in draws], axis=0)
    assert set(draws[0]["probability"][:100]) == {0.8}
    assert mailed.std() == pytest.approx(np.sqrt(0.8 * 0.2 / 200), rel=0.25)


@pytest.mark.parametrize(
    ("households", "cut", "pieces"),
    [(100_000, 50_000, 900), (100_000, 1000, 500), (100_000, 0, 500), (1000, 0, 20)],
)
def test_the_sample_below_the_cut_is_two_percent_with_a_floor(households, cut, pieces):
    below = draw(households, cut).query("below_cut")
    assert below["mailed"].sum() == below["holdout"].sum() == pieces
    assert set(below.query("mailed")["band"]) == {6, 7, 8}


def test_a_tight_limit_goes_mostly_to_names_that_pay():
    mailed = draw(limit=100).query("mailed")
    assert (len(mailed), mailed["below_cut"].sum()) == (100, 10)


def test_no_holdout_means_no_experiment():
    rows = draw(share=0)
    assert rows["mailed"].tolist() == [True] * 4000 + [False] * 6000
    assert not rows["holdout"].any()


@given(st.integers(0, 600), st.floats(0, 1), st.floats(0, 0.5), st.none() | st.integers(0, 600))
def test_any_draw_fits_its_limit_and_records_true_probabilities(households, depth, share, limit):
    cut = round(depth * households)
    rows = draw(households, cut, share, limit=limit)
    assert len(rows) == households
    assert rows["below_cut"][cut:].all()
    assert limit is None or rows["mailed"].sum() <= limit
    assigned = rows[rows["assigned"]]
    assert np.allclose(
        assigned.groupby("band")["mailed"].transform("mean"), assigned["probability"]
    )
