"""Turn the scores into the campaign's list, and record why each customer is in or out."""

from datetime import timedelta

import pandas as pd

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.config.layout import Layout
from clv_tasks.errors import ClvError
from clv_tasks.mailing import waterfall
from clv_tasks.mailing.eligibility import Restrictions
from clv_tasks.mailing.layout import describe_misfits, find_misfits, render
from clv_tasks.mailing.selection import Selection, select
from clv_tasks.targeting.lift.estimate import Lift

_CANDIDATE_COLUMNS = ["customer_id", "expected_sales", "margin_rate", "lift", "incremental_profit"]


def select_list(run: Run) -> None:
    folder, settings, ledger = run.folder, run.settings, Ledger.open(run.workspace)
    forecast = folder.read_table("forecast.parquet")
    lift = Lift.from_dict(folder.read_json("lift.json"))
    contacts, restrictions = _optional(run, "contacts.parquet"), _restrictions(run, ledger)
    selection = select(forecast, contacts, restrictions, lift, settings, run.dates, ledger.secret)
    _report_misfits(run, selection)

    scores = forecast.drop(columns="margin_rate").assign(
        decision=waterfall.decisions(selection.reasons), reason=selection.reasons
    )
    folder.write_table("scores.parquet", scores)
    folder.write_table("candidates.parquet", selection.candidates[_CANDIDATE_COLUMNS])
    folder.write_table("assignments.parquet", selection.assignments)
    folder.write_table("list.parquet", selection.pieces)
    folder.write_bytes("mail_list.csv", render(selection.pieces, Layout()))
    summary = waterfall.summarise(selection, lift, settings)
    customers = folder.read_json("inputs.json")["customers"]
    folder.write_finding("waterfall", waterfall.describe(selection, summary, customers, settings))
    folder.write_json("selection.json", summary)


def _optional(run: Run, name: str) -> pd.DataFrame:
    if run.folder.has(name):
        return run.folder.read_table(name)
    return pd.DataFrame(columns=["customer_id"])


def _restrictions(run: Run, ledger: Ledger) -> Restrictions:
    since = run.dates.mail_date - timedelta(days=run.settings.mailing.rest_days)
    assigned = ledger.assignments(since=since)
    # A rerun, or a revision, must not rest the households of its own campaign.
    others = assigned[assigned["campaign"] != run.dates.campaign]
    last = run.folder.read_table("last_mailed.parquet")
    mailings = [
        others[["customer_id", "mail_date", "household"]],
        last.rename(columns={"last_mail_date": "mail_date"}),
    ]
    return Restrictions(
        suppressions=run.folder.read_table("suppressions.parquet"),
        erasures=ledger.erasures(),
        mailings=pd.concat(mailings, ignore_index=True),
    )


def _report_misfits(run: Run, selection: Selection) -> None:
    """Find out now, and not after approval, whether the vendor's file can be written."""
    layout, pieces = run.settings.mailing.layout, selection.pieces
    render(pieces.iloc[:0], layout)
    unfit = find_misfits(pieces, layout)
    unfit["customer_id"] = pieces["customer_id"].take(unfit.index).array
    reported = unfit if len(unfit) else selection.skipped_misfits
    if len(reported):
        run.folder.write_csv("misfits.csv", reported[["customer_id", "column", "problem"]])
    if len(unfit):
        seeds = pieces["is_seed"].take(unfit.index).any()
        raise ClvError(
            f"{describe_misfits(unfit, layout)} {run.folder.path / 'misfits.csv'} has the ids."
            + (" Some belong to mailing.seeds." if seeds else "")
        )
