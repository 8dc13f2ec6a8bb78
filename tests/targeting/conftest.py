import shutil
from dataclasses import replace
from datetime import date

import pytest

from clv_tasks.adapters.run import Request, Run
from clv_tasks.adapters.timeline import read_timeline
from clv_tasks.simulation.files import write_retailer
from clv_tasks.steps.backtest_policies import backtest_policies
from clv_tasks.steps.build_features import build_features
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.load_inputs import load_inputs
from clv_tasks.steps.measure_mailings import measure_mailings
from clv_tasks.steps.score_customers import score_customers
from clv_tasks.steps.select_list import select_list
from clv_tasks.workspace import Workspace

TODAY, AS_OF = date(2026, 1, 15), date(2025, 5, 31)
STEPS = (load_inputs, fix_dates, build_features, fit_models, backtest_policies, score_customers)


@pytest.fixture(scope="session")
def score_retailer(tmp_path_factory):
    """Scores a simulated retailer as of a past date, after `edit` has had its folder."""

    def score(edit=lambda folder: None):
        config = write_retailer(tmp_path_factory.mktemp("retailer"), 1500, today=TODAY)
        edit(config.parent)
        run = Run.create(Workspace.open(config), Request(run_id="1", trigger=TODAY, as_of=AS_OF))
        for step in STEPS:
            step(run)
        return run

    return score


@pytest.fixture(scope="session")
def scored(score_retailer):
    run = score_retailer()
    measure_mailings(run)
    select_list(run)
    return run


@pytest.fixture(scope="session")
def timeline(scored):
    return read_timeline(scored)


@pytest.fixture
def copy_of_run(scored, tmp_path):
    """The scored run in a workspace of its own, with other `targeting` settings if need be."""

    def copy(run_id="1", **targeting):
        settings = scored.settings
        changed = {"targeting": settings.targeting.model_copy(update=targeting)}
        workspace = replace(
            scored.workspace, root=tmp_path, settings=settings.model_copy(update=changed)
        )
        shutil.copytree(scored.folder.path, tmp_path / "runs" / run_id)
        return Run.create(workspace, scored.request.model_copy(update={"run_id": run_id}))

    return copy
