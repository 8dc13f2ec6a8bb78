from math import log, log2

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.stats import chi2, chi2_contingency
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from clv_tasks.classifiers.c45 import C45, best_thresholds, predicted_errors, prune
from clv_tasks.classifiers.chaid import Chaid, Group, adjusted_log_p, merge_bins
from clv_tasks.classifiers.registry import CLASSIFIERS, TRUSTED_TYPES
from clv_tasks.classifiers.rules import describe_tree
from clv_tasks.classifiers.tree import Node
from clv_tasks.errors import NotEnoughData


def table_of(**columns):
    """Each column maps a value to its (non-buyers, buyers); all columns have the same totals."""
    frame = {
        name: np.concatenate([np.repeat(list(c), [n[y] for n in c.values()]) for y in (0, 1)])
        for name, c in columns.items()
    }
    totals = np.sum([*next(iter(columns.values())).values()], axis=0)
    return pd.DataFrame(frame), np.repeat([0, 1], totals)


def entropy(share):
    return -share * log2(share) - (1 - share) * log2(1 - share)


FIVE_LEVELS = {1: (90, 10), 2: (88, 12), 3: (60, 40), 4: (57, 43), 5: (20, 80)}


def test_chaid_merges_alike_neighbours_into_a_multiway_split():
    inputs, bought = table_of(orders=FIVE_LEVELS)
    assert describe_tree(Chaid().fit(inputs, bought), inputs).splitlines() == [
        "if orders is at most 2: 11% of 200 bought",
        "if orders is over 2 and at most 4: 42% of 200 bought",
        "if orders is over 4: 80% of 100 bought",
    ]


def test_chaid_multiplies_the_p_value_by_the_ways_to_merge():
    groups = merge_bins(np.array([*FIVE_LEVELS.values(), (0, 0)]), 0.05, 1)
    p_value = chi2_contingency([(178, 22), (117, 83), (20, 80)]).pvalue
    assert adjusted_log_p(groups, 5) == pytest.approx(log(6 * p_value))  # 2 cuts among 4 gaps


def test_bonferroni_prefers_the_column_that_had_fewer_chances():
    """Chi-square 9.68 beats 8.00, but it had nine cuts to choose from: p is 0.017 to 0.005."""
    inputs, bought = table_of(
        deciles={0: (61, 39), 1: (39, 61)},
        flag={0: (60, 40), 1: (40, 60)},
    )
    assert Chaid(min_leaf=1).fit(inputs, bought).root_.column == 0
    for y in (0, 1):  # spread each half over five levels that respond alike
        rows = bought == y
        inputs.loc[rows, "deciles"] = 5 * inputs["deciles"][rows] + np.arange(100) % 5
    assert Chaid(min_leaf=1).fit(inputs, bought).root_.column == 1


def test_chaid_joins_only_neighbours_but_lets_missing_values_float():
    inputs, bought = table_of(gap={1: (90, 10), 2: (50, 50), 3: (88, 12), np.nan: (52, 48)})
    assert describe_tree(Chaid().fit(inputs, bought), inputs).splitlines() == [
        "if gap is at most 1: 10% of 100 bought",
        "if gap is over 1 and at most 2, or missing: 49% of 200 bought",
        "if gap is over 2: 12% of 100 bought",
    ]


@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_chaid_p_values_match_scipy_and_stay_finite_beyond_it(count):
    buyers = [20 + 7 * i for i in range(count)]
    groups = [Group((i,), 100, n) for i, n in enumerate(buyers)]
    statistic = chi2_contingency([(100 - n, n) for n in buyers], correction=False).statistic
    assert adjusted_log_p(groups, 10) == pytest.approx(chi2.logsf(statistic, count - 1))
    huge = [Group((i,), 10**6, n * 10**4) for i, n in enumerate(buyers)]
    assert adjusted_log_p(huge, 10) == pytest.approx(-statistic * 10**4 / 2, rel=0.01)


EVEN = {0: (40, 10), 1: (10, 40)}
PURE_CORNER = {0: (50, 28), 1: (0, 22)}
NOISE = {0: (27, 23), 1: (23, 27)}


def test_c45_gains_and_ratios_match_the_formulas():
    counts = np.array([[*column.values(), (0, 0)] for column in (EVEN, PURE_CORNER)])
    _, gain, ratio = best_thresholds(counts, 2)
    assert gain == pytest.approx([1 - entropy(0.2), 1 - 0.78 * entropy(28 / 78)])
    assert ratio == pytest.approx([gain[0], gain[1] / entropy(0.22)])


def test_c45_splits_by_gain_ratio_where_cart_splits_by_gain():
    """The gains are 0.278 and 0.265; the ratios 0.278 and 0.349."""
    inputs, bought = table_of(even=EVEN, corner=PURE_CORNER, noise=NOISE)
    assert C45().fit(inputs, bought).root_.column == 1
    assert DecisionTreeClassifier(criterion="entropy").fit(inputs, bought).tree_.feature[0] == 0


def test_c45_passes_over_a_high_ratio_whose_gain_is_below_average():
    inputs, bought = table_of(even=EVEN, corner=PURE_CORNER)
    assert C45().fit(inputs, bought).root_.column == 0


def test_c45_prunes_when_one_leaf_is_predicted_to_err_less():
    """With no error in n, the upper 25% limit of the rate is 1 − 0.25^(1/n)."""
    assert predicted_errors(6, 0, 0.25) == pytest.approx(6 * (1 - 0.25 ** (1 / 6)))
    sliver = Node(16, 1, 0, (0, 1, 2), (Node(6, 0), Node(9, 0), Node(1, 1)))  # 3.27 against 2.55
    assert prune(sliver, 0.25) == (Node(16, 1), pytest.approx(2.55, abs=0.01))
    clear = Node(15, 6, 0, (0, 1), (Node(6, 6), Node(9, 0)))
    assert prune(clear, 0.25) == (clear, pytest.approx(1.238 + 1.285, abs=0.001))


@pytest.mark.parametrize("name", ["cart", "c45"])
def test_rules_say_where_missing_values_go(name):
    inputs, bought = table_of(gap={1: (90, 10), 2: (10, 90), np.nan: (100, 0)})
    rules = describe_tree(CLASSIFIERS[name](0).fit(inputs, bought), inputs)
    assert "if gap is over 1" in rules and "90% of 100 bought" in rules
    assert "missing: 0% of 100 bought" in rules


def test_a_tree_refuses_a_single_class():
    with pytest.raises(NotEnoughData, match="both buyers and non-buyers"):
        Chaid().fit([[1], [2]], [1, 1])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_learns_from_raw_columns_and_saves_without_a_pickle(name):
    rng = np.random.default_rng(0)
    spend, noise = rng.lognormal(4, 1.5, (2, 1500))
    bought = rng.random(1500) < spend / (spend + 55)
    awkward = [np.where(noise > 99, np.nan, noise), np.full(1500, np.nan), np.ones(1500), spend]
    inputs = np.column_stack([spend, *awkward])
    fitted = CLASSIFIERS[name](0).fit(inputs[:1000], bought[:1000])
    chance = fitted.predict_proba(inputs[1000:])[:, 1]
    assert roc_auc_score(bought[1000:], chance) > 0.7
    loaded = skops.io.loads(skops.io.dumps(fitted), trusted=TRUSTED_TYPES)
    assert loaded.predict_proba(inputs[1000:])[:, 1] == pytest.approx(chance)
    in_cents = CLASSIFIERS[name](0).fit(128 * inputs[:1000], bought[:1000])
    assert in_cents.predict_proba(128 * inputs[1000:])[:, 1] == pytest.approx(chance)
