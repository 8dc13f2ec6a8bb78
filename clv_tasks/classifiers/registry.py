"""The classifiers by name. Each takes raw numeric columns, gaps included, and a yes or no."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from clv_tasks.classifiers.c45 import C45
from clv_tasks.classifiers.chaid import Chaid
from clv_tasks.classifiers.tree import Node

MAX_NEIGHBOUR_ROWS = 5_000


class CompressTails(TransformerMixin, BaseEstimator):
    """Like a logarithm for large values, but it takes zero and refunds, and any currency unit."""

    def fit(self, X: Any, y: Any = None) -> Self:
        sizes = [column[column > 0] for column in np.abs(np.asarray(X, dtype=float)).T]
        self.scale_ = np.array([np.median(size) / 2 if len(size) else 1.0 for size in sizes])
        return self

    def transform(self, X: Any) -> np.ndarray:
        return np.arcsinh(np.asarray(X, dtype=float) / self.scale_)


class SampledNeighbours(KNeighborsClassifier):
    """k-NN with k = √n on a bounded sample, so that scoring grows only with those scored."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__(algorithm="brute")
        self.seed = seed

    def fit(self, X: np.ndarray, y: Any) -> Self:
        rows = np.random.default_rng(self.seed).permutation(len(X))[:MAX_NEIGHBOUR_ROWS]
        self.n_neighbors = int(np.sqrt(len(rows)))
        return super().fit(X[rows], np.asarray(y)[rows])


def _scaled(classifier: BaseEstimator) -> Pipeline:
    fill_gaps = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return make_pipeline(CompressTails(), fill_gaps, StandardScaler(), classifier)


def _network(seed: int) -> MLPClassifier:
    return MLPClassifier(
        hidden_layer_sizes=(16,),
        alpha=0.1,
        learning_rate_init=0.01,
        tol=1e-3,
        n_iter_no_change=5,
        max_iter=500,
        random_state=seed,
    )


CLASSIFIERS: dict[str, Callable[[int], BaseEstimator]] = {
    "logistic": lambda seed: _scaled(LogisticRegression(max_iter=1000)),
    # Purchase features overlap, which leaves their covariances singular without shrinkage.
    "lda": lambda seed: _scaled(LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01)),
    "qda": lambda seed: _scaled(QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1)),
    "naive_bayes": lambda seed: _scaled(GaussianNB(var_smoothing=0.01)),
    "neural_network": lambda seed: _scaled(_network(seed)),
    "chaid": lambda seed: Chaid(),
    "cart": lambda seed: DecisionTreeClassifier(
        max_depth=6, min_samples_leaf=50, random_state=seed
    ),
    "c45": lambda seed: C45(),
    "knn": lambda seed: _scaled(SampledNeighbours(seed)),
}

LABELS = {
    "logistic": "Logistic regression",
    "lda": "Linear discriminant analysis",
    "qda": "Quadratic discriminant analysis",
    "naive_bayes": "Naive Bayes",
    "neural_network": "Neural network",
    "chaid": "CHAID",
    "cart": "CART",
    "c45": "C4.5",
    "knn": "k-nearest neighbours",
}

# What skops must be told to trust when it loads a fitted classifier.
TRUSTED_TYPES = [
    *(f"{t.__module__}.{t.__name__}" for t in (C45, Chaid, CompressTails, Node, SampledNeighbours)),
    "numpy.dtype",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
]
