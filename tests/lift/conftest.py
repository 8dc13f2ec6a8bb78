from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.targeting.lift.campaign import Campaign


def _members(rng, households=4000, lift=0.1, probability=0.8, season=1.0):
    """Ledger rows with their sales. `lift` may be a function of the forecast."""
    order_value = rng.lognormal(4, 0.6, households)
    forecast = order_value * rng.lognormal(0, 0.7, households)
    holdout = rng.random(households) > probability
    share = 0.5 * season + ~holdout * (lift(forecast) if callable(lift) else lift)
    orders = rng.poisson(share * forecast / order_value)
    return pd.DataFrame(
        {
            "household": np.arange(households),
            "holdout": holdout,
            "probability": probability,
            "band": 1,
            "cost": 0.75,
            "expected_sales": forecast,
            "expected_order_value": order_value,
            "response_net_sales": orders * order_value * rng.lognormal(-0.125, 0.5, households),
        }
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def members(rng):
    return lambda **design: _members(rng, **design)


@pytest.fixture
def campaign(members):
    def make(mail_date=date(2026, 1, 8), **design):
        return Campaign.from_ledger(f"{mail_date:%Y-%m}", mail_date, members(**design))

    return make
