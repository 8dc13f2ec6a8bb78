"""Compare the nine response classifiers."""

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.timeline import read_timeline
from clv_tasks.studies.response_models import TITLE, compare_classifiers
from clv_tasks.studies.unsupported import or_reason


def study_classifiers(run: Run) -> None:
    finding = or_reason(TITLE, lambda: compare_classifiers(read_timeline(run)))
    run.folder.write_finding("response_models", finding)
