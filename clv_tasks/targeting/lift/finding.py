"""The report's account of lift."""

from collections.abc import Sequence

import pandas as pd

from clv_tasks.config.lift import LiftSettings
from clv_tasks.findings import Chart, Finding
from clv_tasks.targeting.lift import matchback
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.targeting.lift.evidence import Evidence
from clv_tasks.targeting.lift.planning import Need


def lift_finding(
    campaigns: Sequence[Campaign],
    evidence: Evidence,
    need: Need | None,
    margin: float,
    settings: LiftSettings,
    notes: list[str],
) -> Finding:
    lift = evidence.lift
    sentences = _status(evidence, len(campaigns), settings) + _segments(lift)
    metrics = {"lift": lift.value, "lift_low": lift.low, "lift_high": lift.high}
    metrics["lift_evidence_weight"] = lift.evidence_weight
    tables, charts = {}, []
    if campaigns:
        overall = matchback.match_back([c.households for c in campaigns], margin)
        sentences += _money(overall, margin, settings.response_days)
        for heading, results in (
            ("Campaign", matchback.by_campaign(campaigns, margin)),
            ("Band", matchback.by_band(campaigns, margin)),
        ):
            name = heading.lower()
            shown = results | {"All, pooled": overall}
            tables[f"earnings_by_{name}"] = matchback.money_table(heading, shown)
            lifts = matchback.lift_table(heading, results)
            if len(lifts):
                tables[f"lift_by_{name}"] = lifts
                charts.append(_chart(name, lifts))
    if need:
        sentences.append(_need(need, settings.firm_width))
    return Finding("What the mail caused", sentences + notes, tables, charts, metrics)


def _status(evidence: Evidence, campaigns: int, settings: LiftSettings) -> list[str]:
    lift, measured = evidence.lift, evidence.measured
    meaning = (
        f"one piece adds {lift.value:.1%} to a household's expected sales "
        f"(95% interval {lift.low:.1%} to {lift.high:.1%})"
    )
    if measured is None:
        why = (
            "The randomised campaigns so far hold too few buyers to measure it."
            if campaigns
            else "It is measured once a campaign with a random holdout is "
            f"{settings.response_days} days old."
        )
        return [f"Lift is assumed, not measured: {meaning}.", why]
    return [
        f"Lift is measured: {meaning}.",
        f"The holdouts of {_count(campaigns, 'campaign')} give {measured.value:.1%} "
        f"({measured.low:.1%} to {measured.high:.1%}) and carry {lift.evidence_weight:.0%} of the "
        f"weight. The assumed {evidence.assumption.value:.1%} carries the rest.",
    ]


def _segments(lift: Lift) -> list[str]:
    if not lift.segment_values:
        return []
    ranges = [f"up to {edge:,.0f}" for edge in lift.segment_edges] + ["above that"]
    parts = [f"{v:.1%} {where}" for v, where in zip(lift.segment_values, ranges, strict=True)]
    return [f"Lift differs clearly with expected sales, so the list uses {', '.join(parts)}."]


def _money(total: matchback.Matchback, margin: float, response_days: int) -> list[str]:
    naive = (
        f"The {total.mailed:,} pieces cost {total.cost:,.0f}, and their households spent "
        f"{total.naive_sales:,.0f} within {response_days} days. Crediting all of that to the mail "
        f"gives a naive profit of {margin * total.naive_sales - total.cost:,.0f}."
    )
    if not (total.sales and total.profit):
        return [naive]
    sales, profit = total.sales, total.profit
    return [
        naive,
        f"Against the households held out, the mail caused sales of {sales.value:,.0f} "
        f"({sales.low:,.0f} to {sales.high:,.0f}) and an incremental profit of {profit.value:,.0f} "
        f"({profit.low:,.0f} to {profit.high:,.0f}). Return on cost is that profit over the cost, "
        "and ± marks a 95% interval. A row with too few buyers shows no estimate.",
    ]


def _need(need: Need, firm_width: float) -> str:
    target = f"{100 * firm_width:g} points either way"
    if not need.more_names:
        return f"The answer is firm: the holdouts fix the lift to within {target}."
    names = float(f"{need.more_names:.2g}")
    return (
        f"A firm answer, within {target}, needs about {names:,.0f} more names mailed: "
        f"{_count(need.campaigns, 'month')} of campaigns of this size. "
        "A larger mailing.holdout_share gets there sooner."
    )


def _chart(name: str, lifts: pd.DataFrame) -> Chart:
    label, *columns = lifts.columns
    clear = int((lifts["Low (95%)"] > 0).sum())
    sentence = f"The interval lies above zero for {clear} of {_count(len(lifts), name)}."
    y_label = "Lift (share of expected sales)"
    table = f"lift_by_{name}"
    return Chart(f"Lift by {name}", sentence, "interval", table, label, (*columns,), label, y_label)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
