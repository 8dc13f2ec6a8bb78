"""Look at the finished list with fresh eyes, before anything can be published."""

import math

import pandas as pd

from clv_tasks.adapters.expectations import enforce
from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.mailing.suppression import suppressed
from clv_tasks.mailing.text import is_among


def check_list(run: Run) -> None:
    folder, ledger = run.folder, Ledger.open(run.workspace)
    pieces = folder.read_table("list.parquet")
    suppressions = folder.read_table("suppressions.parquet")
    assigned = folder.read_table("assignments.parquet", ["customer_id", "holdout"])
    # A seed is the user's own address, listed on purpose.
    is_customer = ~pieces["is_seed"]
    reasons = suppressed(pieces, suppressions, ledger.erasures(), ledger.secret)
    held_out = assigned.loc[assigned["holdout"], "customer_id"]

    rows = pd.DataFrame(
        {
            "customer_id": pieces["customer_id"].where(is_customer).astype(object),
            "household": pieces["household"].where(is_customer).astype(object),
            "key_code": pieces["key_code"],
            "is_suppressed": reasons.notna() & is_customer,
            "is_held_out": is_among(pieces["customer_id"], held_out) & is_customer,
            "lacks_address": pieces["address1"].isna() if "address1" in pieces else False,
        }
    )
    fewest, most = _usual_size(run, ledger)
    piece_limit = run.settings.mailing.piece_limit(run.settings.economics.piece_cost)
    enforce(folder, "list", rows, piece_limit=piece_limit, fewest_pieces=fewest, most_pieces=most)


def _usual_size(run: Run, ledger: Ledger) -> tuple[int, int | None]:
    """No limits for a list that this run will not send: a draft is how to look at a change."""
    monitor, baseline = run.folder.read_json("monitor.json"), ledger.last_published()
    will_send = not run.draft_reasons() and not ledger.is_published(run.dates.campaign)
    if (
        baseline is None
        or monitor["baseline"] is None
        or run.request.accept_change
        or not will_send
    ):
        return 0, None
    return (
        math.floor(baseline.pieces * monitor["min_ratio"]),
        math.ceil(baseline.pieces * monitor["max_ratio"]),
    )
