"""Send the checked list to the vendor, or say why it stays a draft."""

from datetime import date

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.publishing import Outcome, release
from clv_tasks.adapters.publishing_rules import suppression_reasons
from clv_tasks.adapters.run import Run


def publish_list(run: Run, today: date | None = None) -> None:
    reasons = run.draft_reasons() + suppression_reasons(run, run.workspace)
    revisions = Ledger.open(run.workspace).publications(run.dates.campaign)
    own = [p.state for p in revisions if p.run_id == run.folder.path.name]
    if own[-1:] == ["void"]:  # a cleared task must not resend a list that was called wrong
        reasons.append("its list was voided")
    # A draft that `clv publish` has released is no longer one, whatever the settings say.
    if reasons and own[-1:] != ["published"]:
        Outcome("draft", reasons, run.folder.read_json("selection.json")["pieces"]).save(run.folder)
    else:
        release(run, run.workspace, today or date.today())
