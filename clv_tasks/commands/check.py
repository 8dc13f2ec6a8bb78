"""`clv check`: read the input files, and say what they hold. It never opens the warehouse."""

import secrets
from dataclasses import asdict
from datetime import date
from typing import Any

from clv_tasks.errors import ClvError
from clv_tasks.inputs.columns import plain
from clv_tasks.inputs.load import load_files, scratch_database
from clv_tasks.inputs.sufficiency import assess
from clv_tasks.inputs.summary import reason_words
from clv_tasks.workspace import Workspace


def check(workspace: Workspace) -> dict[str, Any]:
    settings, today = workspace.settings, date.today()
    tables = [name for name, source in settings.inputs.sources.items() if source.table]
    if "orders" in tables:
        raise ClvError(
            "`clv check` reads files, and inputs.orders is a table in the warehouse. "
            "`clv run --draft` checks tables, and its report has the same totals."
        )
    with scratch_database() as con:
        key, covariates = _hashing_key(workspace), _covariates(workspace)
        summary = load_files(con, settings.inputs, workspace.root, key, today, "main", covariates)
        uses = assess(con, summary, settings, today)
    result = summary.as_dict() | {"enough_for": [asdict(use) for use in uses]}
    result["notes"] += [f"The {name} are a table, which only `clv run` reads." for name in tables]
    return result


def _hashing_key(workspace: Workspace) -> bytes:
    """The ledger's, so that ids copied from an earlier list match. Before any run, any will do."""
    if not (workspace.root / ".clv" / "ledger.id").exists():
        return secrets.token_bytes(32)
    from clv_tasks.adapters.ledger import Ledger

    return Ledger.open(workspace).secret


def _covariates(workspace: Workspace) -> list[str]:
    if not workspace.settings.models.covariates:
        return []  # and spare the import
    from clv_tasks.adapters.warehouse.loading import named_covariates

    return named_covariates(workspace.settings)


def describe(result: dict[str, Any]) -> str:
    gross, returns = result["gross_sales"], result["returns"]
    lines = [
        f"Orders from {result['first_date']} to {result['last_date']}",
        _line("Gross sales", f"{gross:,.2f}"),
        _line("Returns", f"{returns:,.2f}"),
        _line("Net sales", f"{gross - returns:,.2f}"),
        _line("Customers with a purchase", f"{result['customers']:,}"),
        _line("Only returns or zero amounts", f"{result['customers_without_purchase']:,}"),
    ]
    for name, counts in {"orders": result, **result["other_inputs"]}.items():
        lines += ["", *_rows(name, counts, result["headers"][name])]
    lines += ["", "Enough for"]
    lines += [
        f"  {'yes' if use['enough'] else 'no ':<4}{use['name']}: {use['reason']}"
        for use in result["enough_for"]
    ]
    return "\n".join([*lines, "", *result["notes"]])


def _rows(name: str, counts: dict[str, Any], headers: dict[str, str]) -> list[str]:
    columns = (
        ours if plain(ours) == plain(theirs) else f"{ours} ({theirs})"
        for ours, theirs in headers.items()
    )
    return [
        f"Rows of the {name}",
        _line("Read", f"{counts['rows_read']:,}"),
        *(_line(f"Left out: {reason_words(r)}", f"{n:,}") for r, n in counts["excluded"].items()),
        _line("Used", f"{counts['rows_used']:,}"),
        f"  Columns: {', '.join(columns)}",
    ]


def _line(label: str, figure: str) -> str:
    return f"  {label:<36}{figure:>18}"
