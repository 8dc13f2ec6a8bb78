"""The LSTM on a simulated shop with a planted season, sale, mailing effect and attribute."""

from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from clv_tasks.config.neural import NeuralSettings
from clv_tasks.errors import NotEnoughData
from clv_tasks.models import ParetoNBD
from clv_tasks.neural.sequences import with_weeks

pytestmark = pytest.mark.servers

AS_OF, CUSTOMERS, PAST, AHEAD = date(2025, 10, 6), 2000, 78, 13
WEEKS = np.arange(-PAST, AHEAD)
SALE_WEEKS = [-70, -61, -33, -20, -11, -4, 1]
SETTINGS = NeuralSettings(
    hidden_units=16, events={"sale": [AS_OF + timedelta(weeks=week) for week in SALE_WEEKS]}
)


@pytest.fixture(scope="module")
def network():
    """Imported here, so that these tests are collected without the extra."""
    from clv_tasks.neural.lstm import Lstm

    return Lstm


@pytest.fixture(scope="module")
def shop():
    rng, shape = np.random.default_rng(1), (CUSTOMERS, len(WEEKS))
    first = rng.integers(-PAST, -1, (CUSTOMERS, 1))
    is_keen, mailed = rng.random((CUSTOMERS, 1)) < 0.5, rng.random(shape) < 0.15
    alive = (first < WEEKS) & (first + rng.exponential(150, (CUSTOMERS, 1)) > WEEKS)
    season = 1 + 2 * np.exp(-((((WEEKS - 7 + 26) % 52 - 26) / 2.5) ** 2))
    rate = rng.gamma(3, 0.02, (CUSTOMERS, 1)) * season * (1 + np.isin(WEEKS, SALE_WEEKS))
    counts = rng.poisson(rate * (1 + is_keen) * (1 + mailed) * alive).clip(max=7) + (first == WEEKS)
    events = pd.DataFrame(
        {
            "customer_id": np.repeat(np.arange(CUSTOMERS), len(WEEKS)).astype(str),
            "date": np.tile(pd.Timestamp(AS_OF) + pd.to_timedelta(WEEKS, "W"), CUSTOMERS),
            "purchases": counts.ravel(),
            "mailings": mailed.ravel(),
        }
    )
    ids = pd.DataFrame({"customer_id": events["customer_id"].unique()})
    customers = with_weeks(ids, events, AS_OF).assign(kind=np.where(is_keen[:, 0], "keen", "cool"))
    return SimpleNamespace(customers=customers, first=first[:, 0], counts=counts)


@pytest.fixture(scope="module")
def fitted(network, shop):
    return network.fit(shop.customers, AS_OF, SETTINGS, covariates=("kind",))


@pytest.fixture(scope="module")
def lstm(fitted):
    return fitted[0]


def test_it_learns_a_planted_season_that_pareto_nbd_misses(lstm, shop):
    past, happened = shop.counts[:, :PAST], shop.counts[:, PAST:].sum(axis=0)
    last = np.where(past > 0, WEEKS[:PAST], -PAST).max(axis=1)
    history = past.sum(axis=1) - 1, last - shop.first, -0.5 - shop.first
    pareto = ParetoNBD.fit(*history).customers(*history)
    by_pareto = np.diff([pareto.expected_purchases(week).sum() for week in range(AHEAD + 1)])
    by_lstm = lstm.forecast(shop.customers, AHEAD).sum(axis=0)

    assert abs(by_lstm - happened).sum() < 0.5 * abs(by_pareto - happened).sum()
    assert by_lstm.argmax() in (6, 7, 8)
    assert by_lstm.sum() == pytest.approx(happened.sum(), rel=0.12)


def test_a_single_cohorts_youth_is_not_taken_for_a_season(network, cdnow_orders):
    """Everyone at CDNOW was new in the first quarter of 1997, and nobody was a year later."""
    events = cdnow_orders[["customer_id", "date"]].drop_duplicates().assign(purchases=1, mailings=0)
    as_of = date(1998, 1, 1)
    customers = with_weeks(events[["customer_id"]].drop_duplicates(), events, as_of)
    lstm, _ = network.fit(customers, as_of, NeuralSettings(futures=8))
    happened = events["date"].between("1998-01-01", "1998-04-01").sum()
    assert lstm.forecast(customers, 13).sum() == pytest.approx(happened, rel=0.25)


def test_it_learns_that_a_mailing_doubles_the_weeks_purchases(lstm, shop):
    mailed, unmailed = (
        lstm.forecast(shop.customers, 1, np.full((CUSTOMERS, 1), pieces)).sum() for pieces in (1, 0)
    )
    assert mailed / unmailed == pytest.approx(2, abs=0.4)


def test_it_learns_a_dated_event(lstm, shop):
    weekly = lstm.forecast(shop.customers, AHEAD).sum(axis=0)
    assert weekly[1] > 1.5 * max(weekly[0], weekly[2])


def test_an_attribute_tells_new_customers_apart(lstm, shop):
    new = shop.customers.head(200).assign(weekly_purchases="1", weekly_mailings="0")
    keen, cool = (lstm.forecast(new.assign(kind=kind), AHEAD).sum() for kind in ("keen", "cool"))
    assert keen / cool == pytest.approx(2, abs=0.5)


def test_simulated_futures_agree_with_exact_enumeration(lstm, shop):
    """Next week's count takes eight values, so the week after can be summed over them."""
    from clv_tasks.neural import lstm_layers

    weights = dict(lstm.weights)
    weights |= {name: 0 * weights[name] for name in weights if "calendar" in name}
    timeless = replace(lstm, weights=weights)
    same = shop.customers.head(300).assign(weekly_purchases="10", weekly_mailings="00", kind="keen")
    then = same.head(8).assign(weekly_purchases=[f"10{count}" for count in range(8)])

    def log_likelihood(*counts):
        weeks, statics = np.array(counts)[:, None], lstm.setup.statics.read(same.head(1))
        calendar = lstm.setup.calendar.read(range(len(counts)))
        batch = lstm_layers.Batch(weeks, 0.0 * weeks, calendar, statics)
        return -float(lstm_layers.loss(weights, batch)) * (len(counts) - 1)

    chances = np.exp([log_likelihood(1, 0, count) - log_likelihood(1, 0) for count in range(8)])
    first, second = timeless.forecast(same, 2).mean(axis=0)
    assert first == pytest.approx(chances @ np.arange(8), rel=1e-3)
    assert second == pytest.approx(chances @ timeless.forecast(then, 1)[:, 0], rel=2e-3)


def test_training_stops_early(fitted):
    validation = fitted[1].validation
    assert len(validation) < SETTINGS.max_epochs
    assert min(validation) < validation[0]


def test_a_forecast_depends_on_its_own_row_alone_and_survives_saving(network, lstm, shop):
    some = shop.customers.iloc[[1500, 3, 700]]
    loaded = network.from_files(lstm.to_files())
    everyone = lstm.forecast(shop.customers, AHEAD)
    np.testing.assert_allclose(loaded.forecast(some, AHEAD), everyone[some.index], rtol=1e-5)


def test_a_part_week_counts_in_proportion(lstm, shop):
    whole, part = (lstm.forecast(shop.customers.head(), weeks) for weeks in (13, 12.25))
    np.testing.assert_allclose(part, whole * [*[1] * 12, 0.25], rtol=1e-6)


def test_the_seed_decides_the_weights_and_row_order_does_not(network, shop):
    def weights(customers, seed):
        brief = SETTINGS.model_copy(update={"max_epochs": 1})
        return network.fit(customers, AS_OF, brief, seed, ("kind",))[0].weights["output"]

    assert np.array_equal(weights(shop.customers, 5), weights(shop.customers[::-1], 5))
    assert not np.allclose(weights(shop.customers, 5), weights(shop.customers, 6))


def test_too_little_data_is_refused(network, shop):
    with pytest.raises(NotEnoughData, match="needs 100 customers, and there are 99"):
        network.fit(shop.customers.head(99), AS_OF, SETTINGS)
    with pytest.raises(NotEnoughData, match="needs 4 weeks"):
        network.fit(shop.customers.assign(weekly_purchases="10"), AS_OF, SETTINGS)
