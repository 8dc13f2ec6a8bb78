"""How often the models' intervals hold the truth, on simulated customers. Nothing here is timed.

python benchmarks/models_coverage.py
"""

import numpy as np
import pandas as pd

from clv_tasks.models import GammaGamma, ParetoNBD
from clv_tasks.models.intervals import forecast
from clv_tasks.models.synthetic import gamma_spend, pareto_customers

TRUTH = {"r": 0.55, "alpha": 10.6, "s": 0.6, "beta": 11.7}
BASES, CUSTOMERS, HORIZON_WEEKS = 300, 2000, 26


def one_base(seed):
    rng = np.random.default_rng(seed)
    ages = rng.integers(1, 1096, CUSTOMERS) / 7
    base = pareto_customers(rng, ages, **TRUTH, horizon=HORIZON_WEEKS)
    history, n = (base["x"], base["t_x"], base["T"]), base["x"] + 1
    so_far, later = gamma_spend(rng, [n, base["later"]], 6.25, 3.74, 15.44)
    model = ParetoNBD.fit(*history)
    ahead = forecast(model, GammaGamma.fit(n, so_far / n), HORIZON_WEEKS, *history, n, so_far / n)
    totals, each, held = ahead.total(0.8, seed), ahead.per_customer(0.8, seed=seed), {}
    for name, outcome in (("purchases", base["later"].to_numpy()), ("spend", later)):
        held[f"Total {name}, 80%"] = totals[name].low <= outcome.sum() <= totals[name].high
        inside = (each[f"{name}_low"] <= outcome) & (outcome <= each[f"{name}_high"])
        held[f"A customer's {name}, 80%"] = inside.mean()
    for name, true in TRUTH.items():
        error = abs(model.parameters[name] - true)
        held[f"{name} ± 1.96 standard errors, 95%"] = error < 1.96 * model.standard_errors[name]
    return held


if __name__ == "__main__":
    print("| Interval | Held the truth |\n| --- | --- |")
    for interval, share in pd.DataFrame(map(one_base, range(BASES))).mean().items():
        print(f"| {interval} | {share:.1%} |")
