"""Settings, dates and locks: what is fixed before any work starts."""

import os
import subprocess
import sys
from datetime import date, timedelta

import pytest

from clv_tasks.adapters.lock import CLAIM_SECONDS, WorkspaceBusy, sole_run
from clv_tasks.commands.demo import demo
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.start_run import start_run
from clv_tasks.windows import resolve_dates
from clv_tasks.workspace import Workspace

TODAY = date.today()
LIVE = "economics: {margin: 0.3, piece_cost: 1}\nmailing: {publish: true}"


@pytest.fixture
def workspace_with(tmp_path):
    def write(text):
        (tmp_path / "clv.yml").write_text(f"inputs: {{orders: {{path: o.csv}}}}\n{text}")
        return Workspace.open(tmp_path / "clv.yml")

    return write


def dated_run(workspace, origin="manual", logical_date=None, days_stale=1, **params):
    run = start_run(workspace, "monthly", origin, logical_date, params)
    last_order = TODAY - timedelta(days=days_stale)
    run.folder.write_json("inputs.json", {"first_date": "2020-01-01", "last_date": last_order})
    fix_dates(run)
    return run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("economics: {margn: 0.3}", "Did you mean economics.margin"),
        ("budget: 500", "Did you mean mailing.budget"),
        ("economics: {margin: 30}", "economics.margin: .* less than or equal to 1"),
        ("mailing: {budget: 5}\nmailing: {publish: true}", "line 3: `mailing` is set twice"),
    ],
)
def test_a_wrong_setting_is_named(workspace_with, text, message):
    with pytest.raises(ClvError, match=message):
        workspace_with(text)


def test_a_late_export_moves_the_as_of_date_but_not_the_mail_date():
    dates = resolve_dates(date(2027, 1, 28), None, date(2027, 1, 20), 7, None)
    assert (dates.as_of, dates.mail_date) == (date(2027, 1, 21), date(2027, 2, 4))
    assert dates.campaign == "2027-02"


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("economics: {margin: 0.3, piece_cost: 1}", {}, "mailing.publish is not true"),
        ("mailing: {publish: true}", {}, "does not state economics.margin"),
        (LIVE, {"draft": True}, "a draft was asked for"),
        (LIVE, {"days_stale": 16}, "15 days old"),
        (LIVE, {"origin": "backfill", "logical_date": TODAY}, "backfill"),
        (LIVE, {"origin": "scheduled", "logical_date": TODAY - timedelta(days=20)}, "20 days old"),
        (LIVE.replace("true", "true, approval: true"), {"origin": "command"}, "clv publish"),
    ],
)
def test_a_run_is_a_draft_unless_all_is_in_order(workspace_with, text, options, reason):
    [given] = dated_run(workspace_with(text), **options).draft_reasons()
    assert reason in given
    assert dated_run(workspace_with(LIVE), days_stale=15).draft_reasons() == []


def test_a_scheduled_run_on_stale_orders_is_retried(workspace_with):
    with pytest.raises(TransientError, match="over 14 days"):
        dated_run(workspace_with(LIVE), origin="scheduled", days_stale=16)


def test_params_override_settings_and_are_checked(workspace_with):
    workspace = workspace_with(LIVE)
    assert dated_run(workspace, budget=250).settings.mailing.budget == 250
    with pytest.raises(ClvError, match=r"mailing\.budget"):
        dated_run(workspace, budget=-1)
    with pytest.raises(ClvError, match="campaign's name"):
        dated_run(workspace, campaign="../other")


def test_a_claim_holds_the_workspace_between_tasks_until_it_lapses(workspace_with):
    workspace = workspace_with("")
    with sole_run(workspace, "first", then_claim=True):
        pass
    with pytest.raises(WorkspaceBusy), sole_run(workspace, "second"):
        pass

    claim = workspace.state / "run.claim"
    long_ago = claim.stat().st_mtime - CLAIM_SECONDS
    os.utime(claim, (long_ago, long_ago))
    with sole_run(workspace, "second"):
        assert not claim.exists()


def test_the_command_refuses_a_workspace_with_an_active_run(workspace_with):
    workspace = workspace_with("")
    command = [sys.executable, "-c", "from clv_tasks.cli import main; main()", "run"]
    with sole_run(workspace, "first"):
        second = subprocess.run(command, cwd=workspace.root, capture_output=True, text=True)
    assert second.returncode == 1
    assert "Another run is active" in second.stderr


def test_the_demo_never_writes_into_a_real_workspace(workspace_with):
    with pytest.raises(ClvError, match="holds other files"):
        demo(workspace_with("").root)


def test_help_imports_no_heavy_library():
    script = (
        "import sys, clv_tasks.cli; print({'pandas', 'airflow', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
