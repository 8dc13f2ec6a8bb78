"""One timed job for a peer library, in the peer's own environment. Run by models.py.

Prints {"seconds": ..., "parameters": ...}. Imports and a small first job, which lets
pymc-marketing compile, are not timed.
"""

import json
import signal
import sys
import time
import warnings

import numpy as np
import pandas as pd

NAMES = ("r", "alpha", "s", "beta")
WARM_UP_ROWS = 3000  # enough for the parameters of a scoring job to be near the true ones
HORIZON_WEEKS = 39


def fit_lifetimes(customers):
    from lifetimes import ParetoNBDFitter

    np.random.seed(0)
    # Grouped rows are its fastest way. The grouping is timed, as ours is.
    rows = customers.groupby(["frequency", "recency", "T"]).size().reset_index(name="weight")
    return ParetoNBDFitter().fit(rows["frequency"], rows["recency"], rows["T"], rows["weight"])


def lifetimes_parameters(model):
    return model.params_.to_dict()


def score_lifetimes(model, customers):
    history = (customers[name].to_numpy() for name in ("frequency", "recency", "T"))
    return model.conditional_expected_number_of_purchases_up_to_time(HORIZON_WEEKS, *history)


def fit_pymc(customers):
    from pymc_marketing.clv import ParetoNBDModel

    names = [name for name in customers if name.startswith("z")]
    config = {"purchase_covariate_cols": names, "dropout_covariate_cols": names}
    model = ParetoNBDModel(model_config=config)
    model.fit(customers, method="map", progressbar=False)
    return model


def pymc_parameters(model):
    fitted = model.fit_result
    found = {name: fitted.get(f"{name}_scale", fitted[name]).item() for name in NAMES}
    for process in ("purchase", "dropout") if model.covariate_cols else ():
        found[process] = fitted[f"{process}_coefficient"].to_numpy().ravel().tolist()
    return found


def score_pymc(model, customers):
    return model.expected_purchases(customers, future_t=HORIZON_WEEKS).to_numpy()


PEERS = {
    "lifetimes": (fit_lifetimes, lifetimes_parameters, score_lifetimes),
    "pymc-marketing": (fit_pymc, pymc_parameters, score_pymc),
}


def main(peer, job, path, limit_seconds):
    warnings.simplefilter("ignore")
    fit, parameters, score = PEERS[peer]
    customers = pd.DataFrame(dict(np.load(path))).rename(
        columns={"x": "frequency", "t_x": "recency"}
    )
    customers["customer_id"] = customers.index
    model = fit(customers.head(WARM_UP_ROWS))
    score(model, customers.head(WARM_UP_ROWS))
    signal.setitimer(signal.ITIMER_PROF, float(limit_seconds))  # SIGPROF ends this process
    started = time.process_time()
    if job == "fit":
        model = fit(customers)
    else:
        score(model, customers)
    seconds = time.process_time() - started
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(json.dumps({"seconds": seconds, "parameters": parameters(model)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
