"""`clv publish RUN`: release a reviewed draft, or finish an interrupted delivery."""

from dataclasses import asdict
from datetime import date
from typing import Any

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.publishing import release
from clv_tasks.adapters.publishing_rules import require_releasable
from clv_tasks.adapters.run import Run
from clv_tasks.workspace import Workspace


def publish(workspace: Workspace, run: str) -> dict[str, Any]:
    chosen, today = Run.find(workspace, run), date.today()
    if not chosen.folder.has("selection.json"):
        require_releasable(chosen, workspace, today)  # says where the run stopped
    was_published = Ledger.open(workspace).is_published(chosen.dates.campaign)
    result = asdict(release(chosen, workspace, today))
    if was_published and result["status"] == "published":
        result |= {"status": "already_published", "reasons": ["this list was sent before"]}
    return result | {"campaign": chosen.dates.campaign, "run_dir": str(chosen.folder.path)}


def describe(result: dict[str, Any]) -> str:
    campaign, reasons = result["campaign"], "; ".join(result["reasons"])
    if result["status"] != "published":
        return f"No new list for campaign {campaign}: {reasons}."
    text = (
        f"Published campaign {campaign}, revision {result['revision']}: {result['pieces']:,} "
        f"pieces to {result['destination']}."
    )
    if result["suppressed_since"]:
        text += f" Left out, because suppressed since the draft: {result['suppressed_since']:,}."
    return text
