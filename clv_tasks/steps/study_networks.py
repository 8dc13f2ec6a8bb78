"""Test the two recurrent networks on the past, then forecast with them."""

from clv_tasks.adapters.run import Run
from clv_tasks.findings import Finding
from clv_tasks.neural import extra


def study_networks(run: Run) -> None:
    if not extra.is_installed():
        run.folder.write_finding("networks", Finding("Recurrent networks", [extra.HOW_TO_INSTALL]))
