"""The circulation curve: what each depth earns, and how the lift and the budget move it."""

import numpy as np
import pandas as pd

from clv_tasks.findings import Chart, Finding
from clv_tasks.targeting.depth import best_depth, incremental_profit

TITLE = "How deep to mail"
LIFT_CASES = {"Half the lift": 0.5, "Lift as used": 1.0, "Double the lift": 2.0}
CURVE_POINTS = 25


def circulation_finding(
    candidates: pd.DataFrame, piece_cost: float, selection: dict, lift_source: str
) -> Finding:
    """`candidates` are the eligible households in rank order."""
    if candidates.empty:
        return Finding(TITLE, ["No household is eligible, so there is no curve to draw."])
    sales, margin, lift = (candidates[c] for c in ("expected_sales", "margin_rate", "lift"))
    profits = {
        case: incremental_profit(sales, margin, lift * times, piece_cost)
        for case, times in LIFT_CASES.items()
    }
    best = {case: best_depth(profit) for case, profit in profits.items()}
    curves = {case: np.concatenate([[0.0], np.cumsum(profit)]) for case, profit in profits.items()}
    half, used, double = best.values()
    curve = curves["Lift as used"]
    chosen = min(selection["pieces"] - selection["seeds"], len(candidates))
    sentences = [
        f"Of {len(candidates):,} eligible households, the best {used:,} "
        f"({used / len(candidates):.0%}) are worth a piece. At that break-even depth the next "
        f"piece stops paying for itself, and incremental profit peaks at {curve[used]:,.0f}, "
        "before holdouts, seeds and test names."
        if used
        else f"None of the {len(candidates):,} eligible households is worth a piece. Any pieces "
        "are seeds and tests, which show whether the lift is higher than it is thought to be.",
        f"The lift is {lift_source}. At half of it the break-even depth is {half:,} households, "
        f"and at double {double:,}.",
        _limit_sentence(curve, used, chosen, selection["cut_by"]),
    ]
    cases = pd.DataFrame(
        [(case, best[case], c[best[case]], c[chosen]) for case, c in curves.items()],
        columns=["Case", "Break-even depth (households)", "Profit there", "Profit at list size"],
    )
    chart = Chart(
        title="Incremental profit by depth",
        sentence=f"Profit peaks at {used:,} households with the lift as used.",
        kind="line",
        table="curve",
        x="Households mailed",
        y=tuple(LIFT_CASES),
        x_label="Households mailed, best first",
        y_label="Incremental profit",
    )
    tables = {"lift_cases": cases.round(), "curve": _sampled(curves, [*best.values(), chosen])}
    metrics = {"break_even_depth": float(used), "best_profit": float(curve[used])}
    return Finding(TITLE, sentences, tables, [chart], metrics)


def _limit_sentence(curve: np.ndarray, best: int, chosen: int, cut_by: str) -> str:
    if cut_by not in ("budget", "max_pieces"):
        return "No budget or piece limit shortens the list."
    return (
        f"mailing.{cut_by} stops the list at {chosen:,} pieces, which gives up about "
        f"{curve[best] - curve[chosen]:,.0f} of incremental profit."
    )


def _sampled(curves: dict[str, np.ndarray], landmarks: list[int]) -> pd.DataFrame:
    """To a little beyond the deepest peak: the long tail of losses would flatten the picture."""
    everyone = len(curves["Lift as used"]) - 1
    end = min(everyone, max(CURVE_POINTS, round(1.5 * max(landmarks))))
    depths = np.unique([*np.linspace(0, end, CURVE_POINTS).astype(int), *landmarks])
    points = {case: curve[depths].round() for case, curve in curves.items()}
    return pd.DataFrame({"Households mailed": depths, **points})
