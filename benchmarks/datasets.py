"""The clv.yml settings of the three public order logs. docs/benchmarks.md says where they are."""

from pathlib import Path

import yaml

NAMES = ("cdnow", "online_retail", "complete_journey")


def settings_for(name: str, data: Path) -> dict:
    """Only where the files are and what their columns are called: all else is the default."""
    folder = data.resolve() / name
    inputs = {
        "cdnow": {"orders": {"path": str(folder / "orders.csv.gz")}},
        "online_retail": {
            "orders": {
                "path": str(folder / "orders_*.csv.gz"),
                "columns": {
                    "order_id": "Invoice",
                    "order_date": "InvoiceDate",
                    "product_id": "StockCode",
                    "unit_price": "Price",
                },
            }
        },
        "complete_journey": {
            "orders": {"path": str(folder / "orders.parquet")},
            "customers": {"path": str(folder / "customers.csv")},
            "mailings": {
                "path": str(folder / "mailings.csv"),
                "columns": {"campaign": "campaign_id"},
            },
        },
    }
    return {"inputs": inputs[name]}


def write_config(name: str, data: Path, workspace: Path) -> Path:
    workspace.mkdir(parents=True, exist_ok=True)
    config = workspace / "clv.yml"
    config.write_text(yaml.safe_dump(settings_for(name, data)))
    return config
