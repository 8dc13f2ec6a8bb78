"""Publishing a campaign once: reserve and freeze, deliver, confirm.

Only the ledger says what has been delivered. Vendors empty their folders, so a destination proves
nothing. A process that dies before the reservation leaves no trace; after it, a retry sends the
frozen bytes again.
"""

from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, Literal

import pandas as pd

from clv_tasks.adapters.destinations import Destination, connect, outbox
from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.publishing_parcel import (
    MANIFEST,
    SENT_PIECES,
    Parcel,
    deliver,
    pack,
    packaging_of,
)
from clv_tasks.adapters.publishing_rules import require_releasable, still_mailable
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.errors import ClvError
from clv_tasks.workspace import Workspace

OUTCOME = "publication.json"


@dataclass(frozen=True)
class Outcome:
    status: Literal["published", "draft", "already_published", "nothing_to_mail"]
    reasons: list[str] = field(default_factory=list)
    pieces: int = 0
    destination: str | None = None
    revision: int | None = None
    suppressed_since: int = 0  # pieces dropped between selection and sending

    def save(self, folder: RunFolder) -> None:
        folder.write_json(OUTCOME, asdict(self))


def release(run: Run, workspace: Workspace, today: date) -> Outcome:
    """Send the run's list, unless its campaign has one, and note the outcome in its folder.

    The rows are the run's. The layout, destination and suppressions are those of `workspace`.
    """
    ledger = Ledger.open(workspace)
    with ledger.exclusive():
        live = ledger.live(run.dates.campaign)
        if live is None:
            outcome = _publish(run, workspace, ledger, today)
        elif live.state == "reserved":
            with connect(workspace, live.campaign) as destination:
                _send(live, destination, workspace, ledger)
            outcome = _sent(run, workspace, live, destination.location)
        else:
            outcome = _already_sent(run, workspace, live)
        outcome.save(run.folder)
    return outcome


def _publish(run: Run, workspace: Workspace, ledger: Ledger, today: date) -> Outcome:
    require_releasable(run, workspace, today)
    pieces, assignments = still_mailable(run, workspace, ledger)
    if pieces["is_seed"].all():
        selected = run.folder.read_json("selection.json")["pieces"] > len(pieces)
        reason = (
            "everyone selected has been suppressed since" if selected else "nobody was selected"
        )
        return Outcome("nothing_to_mail", [reason])
    campaign = run.dates.campaign
    # Connecting comes first, so that a wrong host key or password reserves nothing.
    with connect(workspace, campaign) as destination:
        voided = ledger.publications(campaign)
        if not voided:
            _refuse_foreign_files([destination, outbox(workspace, campaign)])
        draft, content = _freeze(run, workspace, pieces, voided, today)
        draft = replace(draft, destination=destination.location)
        reserved = ledger.reserve(draft, assignments, content, workspace.settings.mailing.rest_days)
        _send(reserved, destination, workspace, ledger)
    return _sent(run, workspace, reserved, destination.location)


def _refuse_foreign_files(places: list[Destination]) -> None:
    for place in places:
        if place.has(MANIFEST):
            raise ClvError(
                f"{place.location} already holds a list that this ledger does not know. Nothing "
                "was sent. Restore the ledger if it was lost. Otherwise choose another campaign "
                "name, or move those files away."
            )


def _freeze(
    run: Run, workspace: Workspace, pieces: pd.DataFrame, voided: list[Publication], today: date
) -> tuple[Publication, bytes]:
    campaign, revision = run.dates.campaign, len(voided) + 1
    mail_date = max(run.dates.mail_date, today)  # a late list cannot be posted in the past
    heading: dict[str, Any] = {
        "campaign": campaign,
        "revision": revision,
        "replaces": None,
        "mail_date": mail_date.isoformat(),
    }
    if voided:
        heading["replaces"] = {k: voided[-1].manifest[k] for k in ("revision", "file", "sha256")}
    packaging = packaging_of(workspace)
    parcel = pack(pieces, packaging, heading)
    run.folder.write_table(SENT_PIECES, pieces)
    draft = Publication(
        campaign=campaign,
        mail_date=mail_date,
        run_dir=str(run.folder.path),
        champion=run.folder.read_json("champion.json")["champion"],
        pieces=len(pieces),
        revision=revision,
        manifest=parcel.manifest,
        packaging=packaging,
    )
    return draft, parcel.content


def _send(
    reserved: Publication, destination: Destination, workspace: Workspace, ledger: Ledger
) -> None:
    parcel = Parcel(ledger.frozen_content(reserved), reserved.manifest)
    voided = [p for p in ledger.publications(reserved.campaign) if p.state == "void"]
    # Our copy comes first, so that nothing can fail between the vendor's and the confirmation.
    if (copy := outbox(workspace, reserved.campaign)) != destination:
        deliver(parcel, copy, voided)
    deliver(parcel, destination, voided)
    ledger.confirm(reserved, destination.location)


def _sent(run: Run, workspace: Workspace, live: Publication, location: str) -> Outcome:
    """The outcome for `run` when the delivery of `live` has just ended."""
    reasons = []
    if live.run_id != run.folder.path.name:
        reasons = [f"this run finished the interrupted delivery of the list of run {live.run_id}"]
        first = workspace.runs / live.run_id / "list.parquet"
        if not first.exists() or first.read_bytes() != run.folder.read_bytes("list.parquet"):
            reasons.append("its own list differs and was not sent")
            return Outcome("already_published", reasons, live.pieces, location, live.revision)
    dropped = run.folder.read_json("selection.json")["pieces"] - live.pieces
    return Outcome("published", reasons, live.pieces, location, live.revision, dropped)


def _already_sent(run: Run, workspace: Workspace, live: Publication) -> Outcome:
    if live.run_id == run.folder.path.name:  # a retry, after the confirmation
        return _sent(run, workspace, live, live.destination)
    reason = (
        f"campaign {live.campaign} was published by run {live.run_id}. If that list was not "
        f"posted, run `clv void {live.campaign}` and publish again"
    )
    return Outcome("already_published", [reason], live.pieces, live.destination, live.revision)
