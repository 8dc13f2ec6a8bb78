"""The `targeting` block of clv.yml."""

from typing import Annotated, Literal

from pydantic import Field

from clv_tasks.config.section import Section

PolicyName = Literal[
    "forecast",
    "pareto_nbd",
    "npv_ecm",
    "rfm",
    "advanced_rfm",
    "past_value",
    "logistic",
    "cart",
    "logistic_amount",
    "cart_amount",
    "lda",
    "qda",
    "naive_bayes",
    "neural_network",
    "chaid",
    "c45",
    "knn",
    "lstm",
]


class TargetingSettings(Section):
    policy: PolicyName | None = None  # None lets the backtest choose
    extra_policies: tuple[PolicyName, ...] = ()
    backtest_dates: int = Field(6, ge=1, le=48)
    depths: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field(
        (0.1, 0.3, 0.5, 0.7), min_length=1
    )
    min_pieces_ratio: float = Field(0.5, ge=0, le=1)
    max_pieces_ratio: float = Field(2.0, ge=1)
