"""`clv forget ID`: erase a person, and list the vendors who must do the same."""

from typing import Any

from clv_tasks.adapters.erasure import erase
from clv_tasks.errors import ClvError
from clv_tasks.workspace import Workspace


def forget(workspace: Workspace, customer: str) -> dict[str, Any]:
    if not customer.strip():
        raise ClvError("Name the customer to forget, by id or by e-mail.")
    erasure = erase(workspace, customer.strip())
    return {
        "found": bool(erasure.files_changed or erasure.ledger_rows or erasure.person.has_contact),
        "contact_known": erasure.person.has_contact,
        "files_changed": erasure.files_changed,
        "ledger_rows": erasure.ledger_rows,
        "campaigns": [
            {"campaign": p.campaign, "revision": p.revision, "destination": p.destination}
            for p in erasure.publications
        ],
    }


def describe(result: dict[str, Any]) -> str:
    if not result["found"]:
        return (
            "No run or campaign holds that customer. Check the spelling, unless they were "
            "forgotten before. Later runs will leave that id or e-mail out."
        )
    lines = [
        f"Erased from the warehouse. Files changed: {result['files_changed']:,}. Ledger rows "
        f"anonymised: {result['ledger_rows']:,}.",
        "Later runs will leave them out. Your own exports and backups are unchanged.",
    ]
    if not result["contact_known"]:
        lines.append("No run holds their address, so they could come back under another id.")
    if not result["campaigns"]:
        return "\n".join([*lines, "No vendor was sent their name."])
    lines.append("Tell the vendor to erase them from:")
    for sent in result["campaigns"]:
        lines.append(f"  {sent['campaign']}, revision {sent['revision']} ({sent['destination']})")
    return "\n".join(lines)
