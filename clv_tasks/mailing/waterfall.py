"""The account of a selection: where every customer went, and what the list should earn."""

from typing import Any

import pandas as pd

from clv_tasks.config.settings import Settings
from clv_tasks.findings import Chart, Finding
from clv_tasks.mailing.selection import Selection
from clv_tasks.mailing.text import mapped
from clv_tasks.targeting.depth import incremental_profit
from clv_tasks.targeting.lift.estimate import Lift

# Every scored customer gets exactly one of these, the first that applies.
REASONS = {
    "erased": "Asked to be forgotten, or shares that address",
    "deceased": "Deceased, or shares that address",
    "opted_out": "Opted out, or shares that address",
    "undeliverable": "Address known to be undeliverable",
    "incomplete_address": "Name or address incomplete",
    "country_not_allowed": "Outside the allowed countries",
    "resting": "Household has another mailing too close to this one",
    "does_not_fit_layout": "A value does not fit the vendor's layout",
    "same_household": "Someone else stands for the household",
    "unprofitable": "A piece would cost more than it adds",
    "over_limit": "Would pay, but the budget or piece limit is used up",
    "holdout": "Held out at random, to measure lift",
    "test_below_cut": "Mailed at random below the cut, to measure lift",
    "selected": "Worth a piece",
}
_DECISIONS = {"selected": "mail", "test_below_cut": "mail", "holdout": "holdout"}
_CUT_SENTENCES = {
    "profit": "The list stops where a piece would cost more than the margin it adds.",
    "eligible": "No eligible household was cut: the list is as long as the rules allow.",
    "budget": "The budget stops the list before the names stop paying.",
    "max_pieces": "The piece limit stops the list before the names stop paying.",
}


def decisions(reasons: pd.Series) -> pd.Series:
    return mapped(reasons, lambda reason: _DECISIONS.get(reason, "skip"))


def summarise(selection: Selection, lift: Lift, settings: Settings) -> dict[str, Any]:
    """Profit is incremental, and is after the cost of seeds and test pieces."""
    counts = selection.reasons.value_counts().reindex(list(REASONS), fill_value=0)
    candidates, piece_cost = selection.candidates, settings.economics.piece_cost
    mailed = candidates[candidates["assigned"] & ~candidates["holdout"]]
    seeds = int(selection.pieces["is_seed"].sum())

    def profit(overall_lift: float) -> float:
        lifts = mailed["lift"] + (overall_lift - lift.value)
        each = incremental_profit(
            mailed["expected_sales"], mailed["margin_rate"], lifts, piece_cost
        )
        return float(each.sum() - seeds * piece_cost)

    low, high = sorted([profit(lift.low), profit(lift.high)])
    return {
        "pieces": len(selection.pieces),
        "seeds": seeds,
        "holdout": int(counts["holdout"]),
        "below_cut": int(counts["test_below_cut"]),
        "cost": round(len(selection.pieces) * piece_cost, 6),
        "expected_profit": profit(lift.value),
        "expected_profit_low": low,
        "expected_profit_high": high,
        "cut_by": _cut_by(candidates, settings),
        "has_addresses": selection.has_addresses,
        "waterfall": [{"stage": stage, "customers": int(n)} for stage, n in counts.items()],
    }


def describe(
    selection: Selection, summary: dict[str, Any], customers_in_log: int, settings: Settings
) -> Finding:
    pieces, seeds, scored = summary["pieces"], summary["seeds"], len(selection.reasons)
    sentences = [
        f"Of {scored:,} scored customers, {len(selection.candidates):,} are eligible, one to a "
        f"household, and {pieces - seeds:,} get a piece. {summary['holdout']:,} are held out.",
        _CUT_SENTENCES[summary["cut_by"]],
        *_remarks(selection, summary, settings),
    ]
    table = _waterfall(summary, max(customers_in_log, scored), scored)
    tables = {
        "gross_to_net": table,
        "key_codes": selection.pieces.groupby("key_code")
        .size()
        .rename_axis("Key code")
        .reset_index(name="Pieces"),
    }
    chart = Chart(
        title="From customers to pieces",
        sentence=f"{table['Remaining'].iloc[0]:,} customers become {pieces:,} pieces.",
        kind="bar",
        table="gross_to_net",
        x="Stage",
        y=("Remaining",),
        x_label="Stage",
        y_label="Names remaining",
    )
    metrics = {name: summary[name] for name in ("pieces", "holdout", "cost", "expected_profit")}
    return Finding("Who is on the list", sentences, tables, [chart], metrics)


def _cut_by(candidates: pd.DataFrame, settings: Settings) -> str:
    mailing, pays = settings.mailing, candidates["incremental_profit"] > 0
    if not (pays & candidates["below_cut"]).any():
        return "eligible" if pays.all() else "profit"
    limit = mailing.piece_limit(settings.economics.piece_cost)
    return "max_pieces" if limit == mailing.max_pieces else "budget"


def _waterfall(summary: dict[str, Any], customers_in_log: int, scored: int) -> pd.DataFrame:
    changes = {"No purchase yet, or objects to profiling": scored - customers_in_log}
    for row in summary["waterfall"]:
        if _DECISIONS.get(row["stage"]) != "mail":
            changes[REASONS[row["stage"]]] = -row["customers"]
    changes["Seed addresses"] = summary["seeds"]
    rows = {"Customers in the order log": customers_in_log}
    rows |= {
        f"{'Less' if n < 0 else 'Plus'}: {stage.lower()}": n for stage, n in changes.items() if n
    }
    table = pd.DataFrame({"Stage": list(rows), "Customers": list(rows.values())})
    return table.assign(Remaining=table["Customers"].cumsum())


def _remarks(selection: Selection, summary: dict[str, Any], settings: Settings) -> list[str]:
    remarks = []
    if tests := summary["below_cut"]:
        remarks.append(f"{tests:,} of the pieces go below the cut, to measure the lift there.")
    if not selection.has_addresses:
        remarks.append(
            "No addresses were given, so the list holds ids only and each id counts as a household."
        )
    if summary["pieces"] and (dropped := len(settings.mailing.seeds) - summary["seeds"]):
        remarks.append(f"Seeds left out, as suppressed or at another seed's address: {dropped:,}.")
    if len(selection.skipped_misfits):
        remarks.append(
            "misfits.csv in the run folder lists the values that the layout cannot hold."
        )
    if "country" in selection.pieces and settings.mailing.countries is None:
        spellings = selection.pieces["country"].nunique()
        if spellings > 1:
            remarks.append(
                f"The country is written {spellings:,} ways on the list, and every piece is costed "
                "alike. Set mailing.countries to mail only some countries."
            )
    return remarks
