"""`clv run`: the monthly DAG, in this process."""

from pathlib import Path
from typing import Any

from clv_tasks.adapters.run import Run
from clv_tasks.orchestration.launcher import launch
from clv_tasks.report.outcome import lift_basis, outcome, status_sentence


def run(config: Path, params: dict[str, Any]) -> dict[str, Any]:
    return outcome(Run.open(launch(config, "clv_monthly", params)))


def describe(result: dict[str, Any]) -> str:
    lift, profit = result["lift"], result["expected_profit"]
    basis = lift_basis(lift)
    rows = {
        "Orders used": f"before {result['as_of']}",
        "Ranked by": result["champion"],
        "Lift": f"{lift['value']:.1%} ({lift['low']:.1%} to {lift['high']:.1%}), {basis}",
        "Pieces": (
            f"{result['pieces']:,}, costing {result['cost']:,.2f} "
            f"({result['test_pieces']:,} are tests below the cut)"
        ),
        "Incremental profit": (
            f"{profit['value']:,.0f} expected ({profit['low']:,.0f} to {profit['high']:,.0f})"
        ),
        "List": f"{result['run_dir']}/mail_list.csv",
        "Report": f"{result['run_dir']}/report.html",
    }
    lines = [f"  {label:<20}{value}" for label, value in rows.items()]
    return "\n".join(["", status_sentence(result), *lines])
