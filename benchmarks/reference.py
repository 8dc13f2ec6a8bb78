"""Compares the models with reference results, and exits with 1 if any is missed.

    python benchmarks/reference.py FOLDER

docs/models.md lists the files that the folder holds. Nothing here is timed.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from clv_tasks.models import BetaGeoNBD, GammaGamma, ParetoNBD
from clv_tasks.models.value import lifetime_value

WEEKLY_RATE = np.log(1.15) / 52
HARD_FITS = {
    "unscaled_covariates": -20265.26,
    "heavy_buyers": 86300.52,
    "heavy_buyers_slow_dropout": -21224.25,
    "no_dropout": -27909.93,
}


def history(table):
    return table["x"], table["t_x"], table["T"]


def agreement(subject, ours, theirs, tolerance):
    """The largest relative difference. Where the reference is 0, ours has to be 0."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    scale = np.where(theirs == 0, np.finfo(float).smallest_subnormal, np.abs(theirs))
    worst = np.max(np.abs(ours - theirs) / scale)
    return subject, f"{worst:.0e}", f"within {tolerance:.0e}", worst <= tolerance


def reaches(subject, model, target, slack=0.0):
    reached = model.log_likelihood
    return subject, f"{reached:.4f}", f"at least {target:.4f}", reached >= target - slack


def fit_checks(subject, model, reference):
    names = reference["term"].str.replace("trans.", "purchase:").str.replace("life.", "dropout:")
    estimates = [model.parameters[name] for name in names]
    errors = [model.standard_errors[name] for name in names]
    yield agreement(f"{subject}: parameters", estimates, reference["estimate"], 1e-4)
    yield agreement(f"{subject}: standard errors", errors, reference["se"], 1e-3)
    yield reaches(f"{subject}: log-likelihood", model, reference["loglik"].iloc[0], 1e-7)


def scores(model, table):
    scored = model.customers(*history(table))
    purchases = scored.expected_purchases(39), scored.discounted_purchases(WEEKLY_RATE)
    return np.column_stack([scored.p_alive, *purchases])


def cdnow(folder):
    table = pd.read_csv(folder / "cdnow_scores.csv")
    fits = dict(list(pd.read_csv(folder / "cdnow_parameters.csv").groupby("model")))
    yield from fit_checks("CDNOW Pareto/NBD", ParetoNBD.fit(*history(table)), fits["pnbd_tight"])
    yield from fit_checks("CDNOW BG/NBD", BetaGeoNBD.fit(*history(table)), fits["bgnbd"])
    yield from fit_checks(
        "CDNOW Gamma/Gamma", GammaGamma.fit(table["x"], table["zbar"]), fits["gg"]
    )
    purchases, spend = ParetoNBD(*fits["pnbd"]["estimate"]), GammaGamma(*fits["gg"]["estimate"])
    orders = table["x"], table["zbar"]
    values = lifetime_value(purchases, spend, WEEKLY_RATE, *history(table), *orders)
    ours = np.column_stack([scores(purchases, table), spend.expected_value(*orders), values])
    theirs = table[["PAlive", "CET", "DERT", "predicted.mean.spending", "predicted.CLV"]]
    yield agreement("CDNOW: five scores of every customer", ours, theirs, 1e-8)


def apparel(folder):
    table = pd.read_csv(folder / "apparel_inputs.csv")
    reference = pd.read_csv(folder / "apparel_parameters.csv").query("model == 'tight'")
    model = ParetoNBD.fit(*history(table), table[["Gender", "Channel"]])
    yield from fit_checks("Apparel, two covariates", model, reference)


def extremes(folder):
    table = pd.read_csv(folder / "extreme_scores.csv", float_precision="round_trip")
    sets = table.groupby(["r", "alpha", "s", "beta"])
    ours = np.vstack([scores(ParetoNBD(*parameters), rows) for parameters, rows in sets])
    theirs = np.vstack([rows[["PAlive", "CET", "DERT"]] for _, rows in sets])
    yield agreement(f"Extreme scores, {len(table)} customers", ours, theirs, 1e-8)


def hard_fits(folder):
    for name, target in HARD_FITS.items():
        table = pd.read_csv(folder / "hard_fits" / f"{name}.csv")
        covariates = table.filter(regex="^z")
        model = ParetoNBD.fit(*history(table), covariates)
        yield reaches(f"{name}: log-likelihood", model, target)
        scored = model.customers(*history(table), covariates)
        yield usable(
            name, [scored.expected_purchases(39), scored.discounted_purchases(WEEKLY_RATE)]
        )
    table = pd.read_csv(folder / "hard_fits" / "heavy_tailed_spend.csv")
    orders = table["x"], table["zbar"]
    yield usable("heavy_tailed_spend", GammaGamma.fit(*orders).expected_value(*orders))


def usable(name, values):
    unusable = np.count_nonzero(~np.isfinite(values) | (np.asarray(values) < 0))
    return f"{name}: negative or non-finite scores", str(unusable), "0", unusable == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    checks = [check for part in (cdnow, apparel, extremes, hard_fits) for check in part(folder)]
    print("| Check | Result | Wanted | Met |\n| --- | --- | --- | --- |")
    for subject, result, wanted, is_met in checks:
        print(f"| {subject} | {result} | {wanted} | {'yes' if is_met else 'NO'} |")
    sys.exit(0 if all(check[-1] for check in checks) else 1)


if __name__ == "__main__":
    main()
