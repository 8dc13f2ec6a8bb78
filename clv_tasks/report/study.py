"""The study's report."""

from clv_tasks.adapters.run import Run
from clv_tasks.report.checks import checks_answer, checks_finding
from clv_tasks.report.page import Answer, render

_STUDIES = ("lifetimes", "cold_start", "three_ways", "response_models", "networks")
_BACKGROUND = ("fit", "inputs", "customers", "checks")


def study_page(run: Run) -> str:
    checks, inputs = checks_finding(run.folder), run.folder.read_json("inputs.json")
    findings = run.folder.read_findings() | {"checks": checks}
    history = f"Orders from {inputs['first_date']} to {inputs['last_date']}."
    return render(
        findings,
        _STUDIES + _BACKGROUND,
        title="Customer study",
        subtitle=f"Orders before {run.dates.as_of}.",
        status="A study publishes nothing. Each table is also a CSV file beside this page.",
        is_published=False,
        answers=[Answer("Customers", f"{inputs['customers']:,}", history), checks_answer(checks)],
        changes=[],
        run_id=run.request.run_id,
    )
