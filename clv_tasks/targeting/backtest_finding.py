"""The backtest, told to a circulation manager."""

import pandas as pd

from clv_tasks.config.settings import Settings
from clv_tasks.findings import Chart, Finding
from clv_tasks.targeting.backtest import YARDSTICKS, Trial, profit_table
from clv_tasks.targeting.champion import Verdict, split_dates
from clv_tasks.targeting.policies import POLICIES
from clv_tasks.targeting.timeline import MIN_BUYERS

TITLE = "Which ranking works best"
_LABELS = {name: policy.label for name, policy in POLICIES.items()} | YARDSTICKS


def no_backtest_finding(history_months: float, settings: Settings) -> Finding:
    months = settings.horizon_months
    lack = "is too little history" if history_months <= 2 * months + 1 else "is too little data"
    sentences = [
        f"There {lack} for a backtest. It takes more than {2 * months} months of "
        f"orders: a {months}-month window to learn from and one to judge on, each with at least "
        f"{MIN_BUYERS} returning buyers, and enough customers before the first to fit. "
        f"This log covers {history_months:.1f} months.",
        "Customers are scored with Pareto/NBD × Gamma/Gamma. Left out: the comparison of "
        "rankings, the lead over RFM and the learned corrections.",
    ]
    if settings.targeting.policy not in (None, "pareto_nbd"):
        sentences.append(f"targeting.policy asks for {settings.targeting.policy}, which must wait.")
    return Finding(TITLE, sentences, metrics={"dates": 0})


def backtest_finding(trials: list[Trial], verdict: Verdict, settings: Settings) -> Finding:
    profits = profit_table(trials, settings.targeting.depths)
    champion, (choosing, measuring) = _LABELS[verdict.champion], split_dates(trials)
    everyone = profits.loc[profits["policy"] == "mail_everyone", "profit"].mean()
    sentences = [
        f"{champion} ranks the list: {verdict.reason}.",
        f"Every ranking was rebuilt as of {_dates(trials)}, from only what was known then, on up "
        f"to {max(len(t.outcomes) for t in trials):,} customers.",
        "These figures are selection profit: the margin on all that the chosen names bought, less "
        "the pieces. It compares rankings, and includes sales that would have come anyway. "
        f"Mailing everyone earned {everyone:,.0f} a date.",
    ]
    tables = {"selection_profit": _profit_by_depth(profits)}
    metrics = {"dates": float(len(trials))}
    if (lead := verdict.lead_over_rfm) and verdict.champion != "rfm":
        sentences.append(
            f"On {_dates(measuring)}, which had no part in choosing it, its names bought "
            f"{lead.value:+.1%} against the same number picked by RFM cells "
            f"(95% interval {lead.low:+.1%} to {lead.high:+.1%})."
        )
        metrics["lead_over_rfm"] = lead.value
    charts = []
    if verdict.against_holder and verdict.holder:
        tables["evidence"] = _evidence(verdict)
        charts.append(_evidence_chart(tables["evidence"], _LABELS[verdict.holder], choosing))
    if mailed := [trial for trial in trials if len(trial.mailed)]:
        tables["your_selection"] = _against_current(mailed, verdict.champion)
        sentences.append(_current_sentence(tables["your_selection"], champion))
    return Finding(TITLE, sentences, tables, charts, metrics)


def _dates(trials: list[Trial]) -> str:
    *rest, last = (str(trial.as_of) for trial in trials)
    return f"{', '.join(rest)} and {last}" if rest else last


def _profit_by_depth(profits: pd.DataFrame) -> pd.DataFrame:
    fixed = profits[~profits["policy"].isin(["current_selection", "mail_everyone"])]
    table = fixed.pivot_table(index="policy", columns="depth", values="profit")
    table = table.rename(columns=lambda depth: f"Profit, top {100 * depth:g}%")
    table["Mean"] = table.mean(axis=1)
    table = table.sort_values("Mean", ascending=False).round().rename(index=_LABELS)
    return table.rename_axis(index="Ranking", columns=None).reset_index()


def _evidence(verdict: Verdict) -> pd.DataFrame:
    leads = (verdict.against_holder or {}).items()
    rows = [(_LABELS[name], lead.value, lead.low, lead.high) for name, lead in leads]
    table = pd.DataFrame(rows, columns=["Ranking", "Lead in profit", "Low", "High"])
    return table.sort_values("Lead in profit", ascending=False).round()


def _evidence_chart(evidence: pd.DataFrame, holder: str, choosing: list[Trial]) -> Chart:
    ahead, behind = (evidence["Low"] > 0).sum(), (evidence["High"] < 0).sum()
    return Chart(
        title=f"Each rival against {holder}",
        sentence=f"On {_dates(choosing)}, {ahead} of {len(evidence)} rivals were clearly ahead and "
        f"{behind} clearly behind. The 95% intervals hold for all rivals at once.",
        kind="interval",
        table="evidence",
        x="Ranking",
        y=("Lead in profit", "Low", "High"),
        x_label="Ranking",
        y_label="Lead in selection profit per mailing",
    )


def _against_current(trials: list[Trial], champion: str) -> pd.DataFrame:
    rows = [
        {
            "As-of date": str(trial.as_of),
            "Names": len(trial.mailed),
            "Profit, your selection": trial.totals(trial.mailed)["profit"],
            "Profit, champion": trial.totals(trial.orders[champion][: len(trial.mailed)])["profit"],
        }
        for trial in trials
    ]
    return pd.DataFrame(rows).round()


def _current_sentence(table: pd.DataFrame, champion: str) -> str:
    yours, ours = table["Profit, your selection"].mean(), table["Profit, champion"].mean()
    return (
        f"The names that were mailed earned {yours:,.0f} a date, and as many names ranked by "
        f"{champion} earned {ours:,.0f}. That flatters the mailed names, whose sales include what "
        "the mailing caused, while the ranking here ignores suppressions and rest periods."
    )
