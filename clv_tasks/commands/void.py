"""`clv void CAMPAIGN`: record that a list was not posted, so that it can be replaced."""

from typing import Any

from clv_tasks.adapters.destinations import outbox
from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.publishing import Outcome
from clv_tasks.adapters.publishing_parcel import withdraw
from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.errors import ClvError
from clv_tasks.workspace import Workspace


def void(workspace: Workspace, campaign: str) -> dict[str, Any]:
    ledger = Ledger.open(workspace)
    with ledger.exclusive():
        live = ledger.live(campaign)
        if live is None:
            names = [p.campaign for p in ledger.publications() if p.state != "void"]
            remedy = (
                f"Name one that has: {', '.join(names[-12:])}" if names else "Nor has any other"
            )
            raise ClvError(f"Campaign {campaign} has no published list to void. {remedy}.")
        # The ledger comes last, so that an interrupted `void` can simply be repeated.
        withdraw([live], outbox(workspace, campaign))
        folder = RunFolder(workspace.runs / live.run_id)
        if folder.has("run.json"):
            Outcome("draft", ["its list was voided"], live.pieces).save(folder)
        ledger.void(live)
    return {
        "campaign": campaign,
        "revision": live.revision,
        "pieces": live.pieces,
        "destination": live.destination,
        "run_dir": str(folder.path),
    }


def describe(result: dict[str, Any]) -> str:
    return (
        f"Voided campaign {result['campaign']}, revision {result['revision']}: its "
        f"{result['pieces']:,} pieces no longer count as mailed, and its files have left outbox/.\n"
        "Tell the vendor not to post any copy they have. The next list for this campaign will be "
        f"revision {result['revision'] + 1}."
    )
