"""Write report.html from the findings of the steps before."""

from clv_tasks.adapters.run import Run
from clv_tasks.report.monthly import monthly_page
from clv_tasks.report.study import study_page


def write_report(run: Run) -> None:
    page = study_page(run) if run.request.dag == "study" else monthly_page(run)
    run.folder.write_bytes("report.html", page.encode())
