"""The report that a circulation manager signs."""

from typing import Any

import pandas as pd

from clv_tasks.adapters.run import Run
from clv_tasks.findings import Finding
from clv_tasks.report.checks import checks_answer, checks_finding
from clv_tasks.report.outcome import lift_basis, outcome, status_sentence
from clv_tasks.report.page import Answer, render

_ORDER = ("circulation", "backtest", "waterfall", "lift", "monitoring", "forecast", "fit")
_ORDER_BELOW = ("lifetimes", "inputs", "customers", "checks", "assumptions")


def monthly_page(run: Run) -> str:
    result, checks = outcome(run), checks_finding(run.folder)
    champion = run.folder.read_json("champion.json")
    findings = run.folder.read_findings() | {"checks": checks, "assumptions": _assumptions(run)}
    return render(
        findings,
        _ORDER + _ORDER_BELOW,
        title=f"Mail list for campaign {run.dates.campaign}",
        subtitle=f"Orders before {run.dates.as_of}. Mail date {run.dates.mail_date}.",
        # The report is passed around, and its readers have no use for this machine's folders.
        status=status_sentence(result).replace(f"{run.workspace.root}/", ""),
        is_published=result["status"] == "published",
        answers=[
            *_money_answers(result, run.folder.read_json("selection.json")),
            _lift_answer(result["lift"]),
            _champion_answer(champion),
            checks_answer(checks),
        ],
        changes=run.folder.read_json("monitor.json")["changes"] or findings["monitoring"].sentences,
        run_id=run.request.run_id,
    )


def _money_answers(result: dict[str, Any], selection: dict[str, Any]) -> list[Answer]:
    profit = result["expected_profit"]
    return [
        Answer(
            "Pieces",
            f"{result['pieces']:,}",
            f"Test pieces below the cut: {selection['below_cut']:,}. "
            f"Seeds: {selection['seeds']:,}. Households held out: {selection['holdout']:,}.",
        ),
        Answer("Cost", f"{result['cost']:,.2f}", "Every piece, in the currency of your orders."),
        Answer(
            "Expected incremental profit",
            f"{profit['value']:,.0f}",
            f"From {profit['low']:,.0f} to {profit['high']:,.0f} over the range of the lift. "
            "It is the margin on sales that the mail causes, less the cost.",
            needs_attention=profit["low"] < 0,
        ),
    ]


def _lift_answer(lift: dict[str, Any]) -> Answer:
    weight = lift["evidence_weight"]
    basis = f"It rests {weight:.0%} on randomised holdouts, and {1 - weight:.0%} on the assumption."
    if lift["source"] == "assumed":
        basis = "No holdout has measured it yet."
    return Answer(
        "Lift",
        f"{lift['value']:.1%} {lift_basis(lift)}",
        f"The share of expected sales that a piece causes: {lift['low']:.1%} to "
        f"{lift['high']:.1%}. {basis}",
        needs_attention=lift_basis(lift) != "measured",
    )


def _champion_answer(champion: dict[str, Any]) -> Answer:
    label, lead = "Champion against RFM", champion["lead_over_rfm"]
    if champion["champion"] == "rfm":
        return Answer(label, "RFM ranks the list", f"Why: {champion['reason']}.")
    if lead is None:
        return Answer(
            label, "Not tested", f"{champion['label']} ranks the list: {champion['reason']}.", True
        )
    return Answer(
        label,
        f"{lead['value']:+.1%}",
        f"{champion['label']} ranks the list. Net sales against RFM cells at equal circulation, "
        f"on past dates: {lead['low']:+.1%} to {lead['high']:+.1%}.",
        needs_attention=lead["value"] < 0,
    )


def _assumptions(run: Run) -> Finding:
    settings = run.settings
    economics, mailing = settings.economics, settings.mailing
    rows = [
        ("Margin, where orders give no cost", f"{economics.margin:.1%}", economics, "margin"),
        ("Cost of a piece", f"{economics.piece_cost:g}", economics, "piece_cost"),
        ("Lift before any evidence", f"{economics.assumed_lift:.1%}", economics, "assumed_lift"),
        (
            "Discount a year",
            f"{economics.annual_discount_rate:.1%}",
            economics,
            "annual_discount_rate",
        ),
        ("Months forecast", str(settings.horizon_months), settings, "horizon_months"),
        ("Share held out", f"{mailing.holdout_share:.0%}", mailing, "holdout_share"),
        ("Days of rest between mailings", str(mailing.rest_days), mailing, "rest_days"),
        (
            "Budget",
            "none" if mailing.budget is None else f"{mailing.budget:,.2f}",
            mailing,
            "budget",
        ),
    ]
    table = pd.DataFrame(
        [
            (label, value, "you" if name in block.model_fields_set else "default")
            for label, value, block, name in rows
        ],
        columns=["Assumption", "Value", "Set by"],
    )
    sentences = [
        "Incremental profit decides the list: lift × margin × expected sales, less the cost of "
        "a piece.",
        "Selection profit only compares rankings. It counts sales that would have come anyway, "
        "so it is far larger.",
    ]
    return Finding("Assumptions", sentences, tables={"assumptions": table})
