"""Who the simulated customers are, including the traits that no order log shows."""

import numpy as np
import pandas as pd

LOYALTY_HAZARD_RATIO = 0.5  # the planted effect: a card halves the hazard of leaving
_LIFETIME_SHAPE = 0.8  # Weibull, so the hazard falls with age. Pareto/NBD assumes a constant one.
_LIFETIME_SCALE_DAYS = 800
_PURCHASES_A_YEAR = 2.9


def draw_population(customers: int, days: int, rng: np.random.Generator) -> pd.DataFrame:
    """One row a customer, numbered in the order in which they join over `days` days."""
    affluence, urbanity, keenness = rng.standard_normal((3, customers))
    has_card = rng.random(customers) < 0.3
    hazard = np.where(has_card, LOYALTY_HAZARD_RATIO, 1) * np.exp(0.15 * urbanity - 0.2 * affluence)
    lifetime = _LIFETIME_SCALE_DAYS * (rng.exponential(size=customers) / hazard) ** (
        1 / _LIFETIME_SHAPE
    )
    joined = np.sort(rng.integers(days, size=customers))
    # Keen customers buy more often and spend more, which Gamma/Gamma assumes away.
    spend = 0.15 * affluence + 0.1 * keenness + rng.normal(0, 0.35, customers)
    return pd.DataFrame(
        {
            "joined_day": joined,
            "left_day": joined + lifetime,
            "daily_rate": _PURCHASES_A_YEAR / 365 * np.exp(0.8 * keenness - 0.32),
            # The shape of the gaps between purchases: below 1 is clumpy, above 1 is regular.
            "regularity": rng.choice([0.7, 1.0, 2.5], customers),
            "order_value": 70 * np.exp(spend),
            "return_share": rng.beta(1, 11, customers),
            "responsiveness": rng.gamma(4, 1 / 4, customers),
            "focus": rng.beta(2, 2, customers),  # the share of lines from a favourite department
            "has_card": has_card,
            "income": np.round(62_000 * np.exp(0.45 * affluence), -3).astype(int),
            "population_density": np.ceil(400 * np.exp(urbanity)).astype(int),
            "age": np.clip(rng.normal(52, 14, customers), 18, 90).astype(int),
            "share_of_wallet": rng.beta(2 * np.exp(0.5 * keenness), 4).round(2),
        }
    )
