"""The nine response classifiers, by cross-validated AUC and by profit on later months."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score

from clv_tasks.classifiers.registry import CLASSIFIERS, LABELS
from clv_tasks.classifiers.rules import describe_tree
from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Chart, Finding
from clv_tasks.targeting.backtest import MIN_BUYERS, profit_table, run_backtest
from clv_tasks.targeting.learned import FEATURES, design
from clv_tasks.targeting.policies import POLICIES
from clv_tasks.targeting.ranking import seeded_sample
from clv_tasks.targeting.timeline import Timeline

TITLE = "Nine response classifiers"
FOLDS = 10
TREES = ("chaid", "cart", "c45")
YARDSTICKS = ("rfm", "pareto_nbd")
AUC, LOW, HIGH = "Mean AUC", "Lowest fold", "Highest fold"


def compare_classifiers(timeline: Timeline) -> Finding:
    settings, closed = timeline.settings, timeline.today.closed
    if not closed:
        raise NotEnoughData(
            f"No past date has both enough customers to fit and a {settings.horizon_months}-month "
            "window of orders after it."
        )
    # One row a customer: with several, a fold would be tested on customers that it had seen.
    rows = closed[-1].customers
    drawn = seeded_sample(rows["customer_id"], settings.study.sample_customers, settings.seed)
    rows = rows.iloc[drawn]
    inputs, bought = design(rows), rows["outcome_purchases"].to_numpy(float) > 0
    aucs = cross_validate(inputs, bought, settings.seed)
    best = aucs.iloc[0]
    sentences = [
        f"Each predicts who buys in the horizon from {closed[-1].as_of}, "
        f"as {bought.mean():.0%} of {len(rows):,} customers did. AUC is the chance that a buyer "
        "is ranked above a non-buyer."
    ]
    chart = Chart(
        f"AUC over {FOLDS} folds",
        f"{best['Classifier']} is highest at {best[AUC]:.3f}, and {aucs['Classifier'].iloc[-1]} "
        f"lowest at {aucs[AUC].iloc[-1]:.3f}.",
        "interval",
        "auc",
        "Classifier",
        (AUC, LOW, HIGH),
        "Classifier",
        "AUC (0.5 is chance)",
    )
    tables = {"auc": aucs.reset_index(drop=True)}
    metrics = {f"auc_{name}": auc for name, auc in aucs[AUC].items()}
    profits = later_profits(timeline)
    sentences.append(_profit_sentence(profits))
    if len(profits):
        tables["later_profit"] = profits.rename_axis("Policy name").reset_index()
        metrics |= {f"profit_{name}": profit for name, profit in profits["Mean"].items()}
    named = pd.DataFrame(inputs, columns=[name.replace("_", " ") for name in FEATURES])
    trees = {name: CLASSIFIERS[name](settings.seed).fit(inputs, bought) for name in TREES}
    listings = {f"{LABELS[name]} rules": describe_tree(tree, named) for name, tree in trees.items()}
    return Finding(TITLE, sentences, tables, [chart], metrics, listings=listings)


def cross_validate(inputs: np.ndarray, bought: np.ndarray, seed: int) -> pd.DataFrame:
    """Best first, indexed by name. Every classifier gets the same folds."""
    if min(bought.sum(), (~bought).sum()) < MIN_BUYERS:
        raise NotEnoughData(
            f"The last closed window has {bought.sum():,} buyers and {(~bought).sum():,} "
            f"non-buyers, and a comparison needs {MIN_BUYERS} of each."
        )
    folds, rows = StratifiedKFold(FOLDS, shuffle=True, random_state=seed), {}
    for name, make in CLASSIFIERS.items():
        aucs = cross_val_score(
            make(seed), inputs, bought, scoring="roc_auc", cv=folds, error_score="raise"
        )
        rows[name] = LABELS[name], aucs.mean(), aucs.min(), aucs.max()
    table = pd.DataFrame.from_dict(rows, "index", columns=["Classifier", AUC, LOW, HIGH])
    return table.sort_values(AUC, ascending=False, kind="stable")


def later_profits(timeline: Timeline) -> pd.DataFrame:
    """The monthly backtest's selection profit for a mailing, by depth. Best first."""
    names = [*CLASSIFIERS, *YARDSTICKS]
    results = profit_table(run_backtest(timeline, names), timeline.settings.targeting.depths)
    if results.empty:
        return results
    table = results.pivot_table("profit", "policy", "depth").loc[names].dropna(axis=1)
    table = table.rename(columns="Profit, top {:.0%}".format).rename_axis(columns=None)
    table["Mean"] = table.mean(axis=1)
    table.insert(0, "Ranking", [POLICIES[name].label for name in names])
    return table.sort_values("Mean", ascending=False, kind="stable")


def _profit_sentence(profits: pd.DataFrame) -> str:
    if profits.empty:
        return "The log is too short to train on one window and measure profit on a later one."
    best = profits.drop(index=list(YARDSTICKS)).iloc[0]
    return (
        "Trained on earlier windows and judged on later ones, the most profitable of the nine is "
        f"{best['Ranking']}, with a selection profit of {best['Mean']:,.0f} a mailing. RFM cells "
        f"earn {profits.loc['rfm', 'Mean']:,.0f}, and Pareto/NBD × Gamma/Gamma, which also "
        f"forecasts the amount, {profits.loc['pareto_nbd', 'Mean']:,.0f}. To rank the list by "
        "one of them, put its policy name in targeting.policy."
    )
