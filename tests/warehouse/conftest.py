from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from clv_tasks.adapters.dbt import run_dbt
from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.run import Request, Run
from clv_tasks.adapters.warehouse.connect import open_warehouse
from clv_tasks.adapters.warehouse.marts import dbt_variables
from clv_tasks.config.reading import parse_settings
from clv_tasks.steps.build_features import build_features
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.load_inputs import load_inputs
from clv_tasks.workspace import Workspace


@dataclass
class Shop:
    """A workspace whose files and settings a test can change between runs."""

    root: Path
    settings: dict

    @property
    def workspace(self):
        return Workspace(self.root, parse_settings(self.settings, "the test"))

    def write(self, **files):
        for name, text in files.items():
            lines = [line.strip() for line in text.strip().splitlines()]
            (self.root / f"{name}.csv").write_text("\n".join(lines) + "\n")
            self.settings["inputs"][name] = {"path": f"{name}.csv"}
        return self

    def load(self, run_id="run", trigger=date(2026, 7, 1), **request):
        run = Run.create(self.workspace, Request(run_id=run_id, trigger=trigger, **request))
        load_inputs(run)
        return run

    def build(self, run_id="run", **request):
        run = self.load(run_id, **request)
        fix_dates(run)
        build_features(run)
        return run

    def rows(self, table):
        with open_warehouse(self.workspace) as warehouse:
            return warehouse.fetch(f"select * from {warehouse.ours(table)}").to_pandas()

    def dbt_test(self, run):
        """Every data test and unit test, on this shop's engine."""
        with open_warehouse(self.workspace) as warehouse:
            target = warehouse.dbt_target()
        run_dbt(["test"], target, dbt_variables(run), self.workspace.state / "dbt")

    def publish(self, campaign, mail_date, mailed, held_out=()):
        ids = [*mailed, *held_out]
        rows = pd.DataFrame({"customer_id": ids, "household": ids}).assign(
            holdout=[customer in held_out for customer in ids],
            below_cut=False,
            band=1,
            probability=0.9,
            expected_sales=40.0,
            expected_order_value=50.0,
            is_addressee=True,
            key_code="K",
            cost=0.5,
        )
        ledger = Ledger.open(self.workspace)
        publication = Publication(campaign, mail_date, "runs/x", "rfm", len(mailed))
        ledger.confirm(ledger.reserve(publication, rows, b""), "outbox")


@pytest.fixture(scope="session")
def new_shop(tmp_path_factory):
    return lambda **settings: Shop(tmp_path_factory.mktemp("shop"), {"inputs": {}} | settings)


@pytest.fixture
def shop(new_shop):
    return new_shop()
