"""`clv prune`: delete the customer rows of old runs. Matchback needs only the ledger."""

from datetime import date, timedelta
from typing import Any

from clv_tasks.adapters.destinations import outbox
from clv_tasks.adapters.erasure_files import customer_files, run_folders, unfinished_files
from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.publishing_parcel import SENT_PIECES
from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.errors import ClvError
from clv_tasks.windows import add_months
from clv_tasks.workspace import Workspace


def prune(workspace: Workspace, keep_days: int = 90) -> dict[str, Any]:
    if not 0 <= keep_days <= 36_500:
        raise ClvError("--keep-days must be between 0 and 36500.")
    before = date.today() - timedelta(days=keep_days)
    ledger = Ledger.open(workspace)
    pruned, freed = [], 0
    with ledger.exclusive():
        folders = run_folders(workspace)
        needed = _still_needed(folders, ledger, workspace.settings.horizon_months)
        # While outbox/ has a copy, an erasure needs the pieces from which to pack it again.
        copied = {
            p.run_id
            for p in ledger.publications()
            if p.state != "void" and outbox(workspace, p.campaign).has(p.manifest["file"])
        }
        for folder in folders:
            if folder.path.name in needed or _trigger(folder) >= before:
                continue
            spared = {SENT_PIECES} if folder.path.name in copied else set()
            if names := {*customer_files(folder), *unfinished_files(folder)} - spared:
                pruned.append(folder.path.name)
            for path in (folder.path / name for name in names):
                freed += path.stat().st_size
                path.unlink()
    return {"before": before.isoformat(), "runs": pruned, "bytes_freed": freed}


def describe(result: dict[str, Any]) -> str:
    if not result["runs"]:
        return f"No run from before {result['before']} has anything to prune."
    return (
        f"Runs pruned: {len(result['runs']):,}, all from before {result['before']}. Freed "
        f"{result['bytes_freed'] / 1e6:,.1f} MB. Their reports and the ledger are kept."
    )


def _still_needed(folders: list[RunFolder], ledger: Ledger, horizon_months: int) -> set[str]:
    """The newest list (for `explain` and `forget`), the monitoring baseline, and any being sent."""
    # A monthly run compares a published forecast with sales once its horizon has closed.
    unjudged = add_months(date.today(), -horizon_months - 1)
    needed = {
        p.run_id
        for p in ledger.publications()
        if p.state == "reserved" or (p.state == "published" and p.mail_date >= unjudged)
    }
    if baseline := ledger.last_published():
        needed.add(baseline.run_id)
    listed = {f.path.name: _trigger(f) for f in folders if f.has("scores.parquet")}
    newest = max(listed.values(), default=None)
    return needed | {name for name, trigger in listed.items() if trigger == newest}


def _trigger(folder: RunFolder) -> date:
    # Not through `Run`: an old run's settings need not suit this release.
    return date.fromisoformat(folder.read_json("run.json")["request"]["trigger"])
