"""Load the inputs into the warehouse, and account for every row."""

import pandas as pd

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.warehouse.connect import open_warehouse
from clv_tasks.adapters.warehouse.loading import load
from clv_tasks.findings import Finding
from clv_tasks.inputs.summary import InputSummary, reason_words


def load_inputs(run: Run) -> None:
    with open_warehouse(run.workspace) as warehouse:
        loaded = load(warehouse, run)
    summary = loaded.summary.as_dict() | {"objected_to_profiling": loaded.objectors}
    run.folder.write_table("order_days.parquet", loaded.order_days)
    run.folder.write_finding("inputs", _reconciliation(loaded.summary))
    run.folder.write_json("inputs.json", summary)


def _reconciliation(summary: InputSummary) -> Finding:
    orders = {"rows_used": summary.rows_used, "excluded": summary.excluded}
    rows = []
    for name, counts in ({"orders": orders} | summary.other_inputs).items():
        rows.append((name, "used", counts["rows_used"]))
        for reason, count in sorted(counts["excluded"].items()):
            rows.append((name, f"left out: {reason_words(reason)}", count))
    sentences = [
        f"{summary.rows_used:,} of {summary.rows_read:,} order lines are used, "
        f"from {summary.first_date} to {summary.last_date}.",
        f"They hold gross sales of {summary.gross_sales:,.2f} and returns of "
        f"{summary.returns:,.2f}, and {summary.customers:,} customers have a purchase.",
        *summary.notes,
    ]
    return Finding(
        "What was read",
        sentences,
        {"input_rows": pd.DataFrame(rows, columns=["Input", "What became of them", "Rows"])},
        metrics={"order_lines": summary.rows_used, "gross_sales": summary.gross_sales},
    )
