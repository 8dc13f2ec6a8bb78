"""`clv explain ID`: a customer's history in brief, their scores, and why they are in or out."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.errors import ClvError
from clv_tasks.identity import email_key
from clv_tasks.mailing.text import text_column
from clv_tasks.mailing.waterfall import REASONS
from clv_tasks.workspace import Workspace

HISTORY = [
    *("first_purchase_date", "last_purchase_date", "last_mail_date", "purchases", "purchases_12m"),
    *("net_sales", "net_sales_12m", "net_sales_year_ago", "returns"),
]
VERDICTS = {"mail": "On the list", "holdout": "Not mailed", "skip": "Not on the list"}


def explain(workspace: Workspace, customer: str, run: str | None = None) -> dict[str, Any]:
    """`customer` is an id or an e-mail. The answer holds no name, address or e-mail."""
    chosen = _find_run(workspace, run)
    folder, customer_id = chosen.folder, _customer_id(workspace, chosen.folder, customer.strip())
    scores = _row(folder, "scores.parquet", customer_id)
    if scores is None:
        raise ClvError(
            f"Run {folder.path.name} has no score for that customer. Check the id, leading zeros "
            f"included. People with no purchase before {chosen.dates.as_of}, who object to "
            "profiling or who were forgotten are not scored."
        )
    everyone = folder.read_table("scores.parquet", ["score"])["score"]
    candidate = _row(folder, "candidates.parquet", customer_id)
    decision, reason = scores.pop("decision"), scores.pop("reason")
    live = Ledger.open(workspace).live(chosen.dates.campaign)
    return {
        "customer_id": customer_id,
        "run_dir": str(folder.path),
        "as_of": str(chosen.dates.as_of),
        "campaign": chosen.dates.campaign,
        "published": bool(live and live.state == "published" and live.run_id == folder.path.name),
        "decision": decision,
        "reason": reason,
        "explanation": REASONS[reason],
        "ranking": folder.read_json("champion.json")["label"],
        "rank": int((everyone > scores["score"]).sum()) + 1,
        "customers": len(everyone),
        "horizon_months": chosen.settings.horizon_months,
        "history": _row(folder, "features.parquet", customer_id, HISTORY),
        "scores": scores,
        "piece": candidate and candidate | {"cost": chosen.settings.economics.piece_cost},
    }


def describe(result: dict[str, Any]) -> str:
    history, scores, months = result["history"], result["scores"], result["horizon_months"]
    lines = [
        f"Customer {result['customer_id']}, campaign {result['campaign']} "
        f"({'published' if result['published'] else 'not published'}), as of {result['as_of']}",
        f"{VERDICTS[result['decision']]}. Reason: {result['explanation']}.",
        "",
        f"Purchases: {history['purchases']:,.0f}, from {history['first_purchase_date']} to "
        f"{history['last_purchase_date']}; {history['purchases_12m']:,.0f} in the last 12 months.",
        f"Net sales: {history['net_sales']:,.2f}, after {history['returns']:,.2f} of returns; "
        f"{history['net_sales_12m']:,.2f} in the last 12 months, and "
        f"{history['net_sales_year_ago']:,.2f} in this {months}-month season a year ago.",
        f"Last mailing before the as-of date: {history['last_mail_date'] or 'none on record'}.",
        "",
        f"Rank {result['rank']:,} of {result['customers']:,} by {result['ranking']}, with "
        f"{scores['expected_sales']:,.2f} of net sales expected in the horizon.",
        f"Pareto/NBD × Gamma/Gamma: {scores['p_alive']:.0%} likely still a customer, "
        f"{scores['expected_purchases']:.2f} purchases of {scores['expected_order_value']:,.2f}, "
        f"lifetime value {scores['clv']:,.2f}.",
    ]
    if piece := result["piece"]:
        lines.append(
            f"One piece: lift {piece['lift']:.3f} × margin {piece['margin_rate']:.2f} × sales "
            f"{piece['expected_sales']:,.2f} − cost {piece['cost']:,.2f} = "
            f"{piece['incremental_profit']:+,.2f} of incremental profit."
        )
    return "\n".join(lines)


def _find_run(workspace: Workspace, run: str | None) -> Run:
    """Run ids sort by time."""
    lists = sorted(path.parent for path in workspace.runs.glob("*/selection.json"))
    ids = [path.name for path in lists if (path / "scores.parquet").exists()]
    if not ids or (run is not None and PurePath(run).name not in ids):
        which = "run" if run is None else f"run {run}"
        raise ClvError(f"{workspace.runs} has no {which} with a list. Make one with `clv run`.")
    return Run.find(workspace, run or ids[-1])


def _customer_id(workspace: Workspace, folder: RunFolder, customer: str) -> str:
    if "@" not in customer:
        return customer
    key = email_key(Ledger.open(workspace).secret, customer)
    if not folder.has("contacts.parquet"):
        return key
    contacts = folder.read_table("contacts.parquet", ["customer_id", "email"])
    ids = list(
        contacts["customer_id"][text_column(contacts, "email").str.lower() == customer.lower()]
    )
    if len(ids) > 1:
        raise ClvError(f"Customers {', '.join(ids)} share that e-mail. Name one of them by id.")
    return ids[0] if ids else key


def _row(
    folder: RunFolder, name: str, customer_id: str, columns: list[str] | None = None
) -> dict[str, Any] | None:
    rows = folder.read_table(name, columns, filters=[("customer_id", "==", customer_id)])
    if rows.empty:
        return None
    rows = rows.drop(columns="customer_id", errors="ignore")
    return {column: _plain(value) for column, value in rows.to_dict("records")[0].items()}


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    return str(value.date()) if isinstance(value, pd.Timestamp) else value
