"""Times Pareto/NBD fits and scores beside lifetimes and pymc-marketing, on simulated customers.

    python benchmarks/models.py --pymc-python PATH/TO/ITS/ENVIRONMENT/bin/python

docs/models.md says how to build that environment. Times are CPU seconds on one thread.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")

import argparse
import json
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from clv_tasks.models import GammaGamma, ParetoNBD
from clv_tasks.models.pareto_fit import with_coefficients
from clv_tasks.models.synthetic import gamma_spend, pareto_customers

SETS = {"A": (0.55, 10.6, 0.6, 11.7), "B": (0.59, 8.4, 0.83, 444.0)}
# The parameter set, customers, covariates, and the targets against the two peers. On the first
# two rows CLVTools, which is not run here, was 5.5 and 3.75 times as fast as pymc-marketing.
FITS = (
    ("A", 100_000, 0, "100× / 110×"),
    ("A", 1_000_000, 0, "20× / 75×"),
    ("B", 100_000, 0, "20× / 20×"),
    ("A", 100_000, 5, "– / 20×"),
)
PEERS = ("lifetimes", "pymc-marketing")
HORIZON_WEEKS, WEEKLY_RATE = 39, np.log(1.15) / 52
NOTES = """
Pairs are for lifetimes / pymc-marketing. Our fits include standard errors, and theirs do not.
lifetimes gets its rows grouped into weights, and pymc-marketing finds the MAP under its default
priors. We score P(alive), expected and discounted purchases; the peers, expected purchases alone.
"""


def simulate(name, size, covariates=0):
    """Born on any day of three years, and seen by the day."""
    rng = np.random.default_rng(0)
    r, alpha, s, beta = SETS[name]
    z = rng.standard_normal((covariates, size))
    z[::2] = z[::2] > 0
    effects = np.linspace(-0.3, 0.3, covariates)
    scales = alpha * np.exp(-effects @ z), beta * np.exp(effects @ z)
    customers = pareto_customers(rng, rng.integers(1, 1096, size) / 7, r, scales[0], s, scales[1])
    customers["t_x"] = np.ceil(customers["t_x"] * 7) / 7
    return customers.drop(columns="later").assign(**{f"z{i}": row for i, row in enumerate(z)})


def arguments_of(customers):
    return customers["x"], customers["t_x"], customers["T"], customers.filter(like="z")


def timed(job):
    """The median of five runs."""
    seconds = []
    for _ in range(5):
        started = time.process_time()
        result = job()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds), result


def fit(customers):
    model = ParetoNBD.fit(*arguments_of(customers))
    return model, model.standard_errors


def score(model, customers):
    scored = model.customers(*arguments_of(customers))
    purchases = scored.expected_purchases(HORIZON_WEEKS)
    return scored.p_alive, purchases, scored.discounted_purchases(WEEKLY_RATE)


def run_peer(peer, job, customers, ours, options):
    """The table's cell, and the parameters that the peer found, if it finished."""
    python = sys.executable if peer == "lifetimes" else options.pymc_python
    if python is None:
        return "not run", None
    if peer == "lifetimes" and "z0" in customers:
        return "not supported", None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "customers.npz")
        np.savez(path, **customers)
        script = Path(__file__).with_name("models_peers.py")
        # -P keeps this folder's modules from hiding the peer's own.
        command = [python, "-P", script, peer, job, path, str(options.limit)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == -signal.SIGPROF:
        return f"over {options.limit:g} s (over {options.limit / ours:,.0f}×)", None
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        return "failed", None
    result = json.loads(done.stdout.splitlines()[-1])
    return f"{result['seconds']:.2f} s ({result['seconds'] / ours:,.1f}×)", result["parameters"]


def likelihood_lead(model, found, customers):
    """Both sets of parameters go through one likelihood, so constants and priors play no part."""
    if found is None:
        return "–"
    effects = np.array([*found.pop("purchase", []), *found.pop("dropout", [])])
    theirs = replace(model, **found, terms=with_coefficients(model.terms, effects))
    return f"{model.log_likelihood - theirs.log_likelihood_of(*arguments_of(customers)):+.3g}"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def compare(options):
    row("Job", "This project", *PEERS, "Targets", "Our lead in log-likelihood")
    row(*["---"] * 6)
    for name, size, covariates, target in FITS:
        customers = simulate(name, round(size * options.scale), covariates)
        ours, (model, _) = timed(lambda customers=customers: fit(customers))
        results = [run_peer(peer, "fit", customers, ours, options) for peer in PEERS]
        leads = " / ".join(likelihood_lead(model, found, customers) for _, found in results)
        job = f"Fit {name}, {len(customers):,}" + (f", {covariates} covariates" * bool(covariates))
        row(job, f"{ours:.3f} s", *(cell for cell, _ in results), target, leads)
    customers = simulate("A", round(1_000_000 * options.scale))
    ours, _ = timed(lambda: score(ParetoNBD(*SETS["A"]), customers))
    cells = [run_peer(peer, "score", customers, ours, options)[0] for peer in PEERS]
    row(f"Score A, {len(customers):,}", f"{ours:.3f} s", *cells, "1× / 1×", "")
    print(NOTES)


def fit_and_score_large(size):
    """In a fresh process, whose peak memory includes making the customers."""
    customers = simulate("A", size)
    orders = customers["x"] + 1
    values = gamma_spend(np.random.default_rng(1), orders, 6.25, 3.74, 15.44) / orders
    started = time.process_time()
    scores = pd.DataFrame(dict(enumerate(score(fit(customers)[0], customers))), copy=False)
    scores["value"] = GammaGamma.fit(orders, values).expected_value(orders, values)
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS
    return time.process_time() - started, peak_kb * (1 if sys.platform == "darwin" else 1024) / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pymc-python", help="the Python of an environment with pymc-marketing")
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for each peer's job")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    compare(options)
    size = round(10_000_000 * options.scale)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, peak_gb = pool.submit(fit_and_score_large, size).result()
    print(f"\nPareto/NBD and Gamma/Gamma fit and score {size:,} customers in {seconds:.1f} s,")
    print(f"with a peak memory of {peak_gb:.2f} GB.")


if __name__ == "__main__":
    main()
