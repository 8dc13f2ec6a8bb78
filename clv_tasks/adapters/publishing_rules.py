"""Whether a run's list may be sent, and who may still be on it."""

from datetime import date

import pandas as pd

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.warehouse import read_suppressions
from clv_tasks.errors import ClvError
from clv_tasks.mailing.suppression import suppressed
from clv_tasks.mailing.text import is_among
from clv_tasks.windows import STALE_AFTER_DAYS
from clv_tasks.workspace import Workspace

SUITES = ("inputs", "features", "scores", "list")


def suppression_reasons(run: Run, workspace: Workspace) -> list[str]:
    """Nobody is named to a vendor until the user has said who must not be, even if nobody."""
    prints_email = any(c.field == "email" for c in workspace.settings.mailing.layout.columns or ())
    names_people = prints_email or run.folder.read_json("selection.json")["has_addresses"]
    if names_people and workspace.settings.inputs.suppressions is None:
        return [
            "the list has addresses, and clv.yml does not declare inputs.suppressions, as a source "
            "or as the word none"
        ]
    return []


def require_releasable(run: Run, workspace: Workspace, today: date) -> None:
    if reason := _first_obstacle(run, workspace, today):
        raise ClvError(
            f"Run {run.folder.path.name} cannot be published: {reason}. Correct that, and make a "
            "new list with `clv run`."
        )


def _first_obstacle(run: Run, workspace: Workspace, today: date) -> str | None:
    if run.request.dag == "study":
        return "it is a study, which selects no list"
    for suite in SUITES:
        name = f"checks/{suite}.json"
        if not run.folder.has(name) or run.folder.read_json(name).get("success") is not True:
            return f"it has not passed the check of its {suite}"
    if reasons := run.never_publish_reasons() + suppression_reasons(run, workspace):
        return "; ".join(reasons)
    # Approval, or a cleared task, can bring a run here long after its trigger.
    if (age := (today - run.dates.as_of).days) > STALE_AFTER_DAYS:
        return f"its as-of date is now {age} days old, and the limit is {STALE_AFTER_DAYS}"
    return None if run.folder.has("list.parquet") else "it has been pruned"


def still_mailable(
    run: Run, workspace: Workspace, ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The list's pieces and assignments, less the households suppressed or erased by now.

    Held-out households go by the same rule as mailed ones, or the two would stop being alike.
    """
    pieces = run.folder.read_table("list.parquet")
    assignments = run.folder.read_table("assignments.parquet")
    barred = _barred_ids(run, workspace, ledger, [pieces, assignments[["customer_id"]]])
    homes = assignments["household"]
    lost = is_among(homes, homes[is_among(assignments["customer_id"], barred)])
    # An erasure has already taken its person out of the run's files.
    lost = lost | ~is_among(homes, homes[assignments["is_addressee"]])
    gone = pd.concat([barred, assignments["customer_id"][lost]])
    return pieces[~is_among(pieces["customer_id"], gone)], assignments[~lost]


def _barred_ids(
    run: Run, workspace: Workspace, ledger: Ledger, listed: list[pd.DataFrame]
) -> pd.Series:
    # Everyone, not just the list: an opt-out under an old id reaches the list by its address.
    known = (
        [run.folder.read_table("contacts.parquet")] if run.folder.has("contacts.parquet") else []
    )
    people, *others = known + listed
    for rows in others:
        new = rows[~is_among(rows["customer_id"], people["customer_id"])]
        people = pd.concat([people, new], ignore_index=True) if len(new) else people
    reasons = suppressed(people, read_suppressions(workspace), ledger.erasures(), ledger.secret)
    return people["customer_id"][reasons.notna()]
