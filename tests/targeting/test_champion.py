from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.config.settings import Settings
from clv_tasks.targeting.backtest import Trial
from clv_tasks.targeting.champion import choose_champion
from clv_tasks.targeting.policies import contenders

CUSTOMERS = 600


def settings(**targeting):
    return Settings.model_validate({"inputs": {"orders": {"path": "x"}}, "targeting": targeting})


def trial(rng, **noise):
    """Every policy sees each customer's true rate through noise, 1 unless told otherwise."""
    rate = rng.normal(size=CUSTOMERS)
    revenue = 50.0 * rng.poisson(np.exp(rate))
    names = [*contenders(settings().targeting), "random"]
    scores = {name: rate + rng.normal(0, noise.get(name, 1), CUSTOMERS) for name in names}
    outcomes = {"customer_id": range(CUSTOMERS), "revenue": revenue, "profit": 0.3 * revenue - 0.75}
    orders = {name: np.argsort(-score) for name, score in scores.items()}
    return Trial(date(2026, 1, 1), pd.DataFrame(outcomes), scores, orders)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_equally_good_rivals_seldom_unseat_the_holder(rng):
    verdicts = (
        choose_champion([trial(rng) for _ in range(3)], settings(), "cart") for _ in range(20)
    )
    assert sum(verdict.champion != "cart" for verdict in verdicts) <= 1


def test_a_clearly_better_rival_wins_even_if_it_is_rfm(rng):
    assert (
        choose_champion([trial(rng, rfm=0) for _ in range(3)], settings(), None).champion == "rfm"
    )


def test_a_yardstick_cannot_win(rng):
    trials = [trial(rng, random=0) for _ in range(3)]
    assert choose_champion(trials, settings(), None).champion == "forecast"


def test_one_odd_date_does_not_unseat_the_holder(rng):
    trials = [trial(rng, forecast=50), *(trial(rng, forecast=0.7) for _ in range(5))]
    verdict = choose_champion(trials, settings(), None)
    assert max(lead.low for lead in verdict.against_holder.values()) > 0
    assert verdict.champion == "forecast"


def test_the_lead_comes_from_dates_that_had_no_say(rng):
    verdict = choose_champion(
        [trial(rng, cart=0), trial(rng, cart=0), trial(rng, cart=50)], settings(), None
    )
    assert verdict.champion == "cart"
    assert verdict.lead_over_rfm.low < verdict.lead_over_rfm.value < verdict.lead_over_rfm.high < 0


def test_a_named_policy_overrides_the_evidence(rng):
    trials = [trial(rng, rfm=0) for _ in range(3)]
    assert choose_champion(trials, settings(policy="past_value"), None).champion == "past_value"
