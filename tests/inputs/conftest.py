from dataclasses import dataclass
from datetime import date

import duckdb
import pytest

from clv_tasks.config.inputs import Inputs
from clv_tasks.errors import ClvError
from clv_tasks.inputs.load import load_files

PLAIN_ORDERS = "customer_id,order_date,amount\n007,2026-01-05,10\n12346,2026-02-20,20\n"


@dataclass
class Shop:
    """A folder of exports, and the database that they load into."""

    root: object
    con: duckdb.DuckDBPyConnection
    secret = b"a test key"

    def write(self, name, content):
        (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def inputs(self, **inputs):
        """Each input is its settings, its file's content, or the pair (content, settings)."""
        sources = {}
        for name, given in ({"orders": PLAIN_ORDERS} | inputs).items():
            if isinstance(given, dict):
                sources[name] = given
                continue
            content, settings = given if isinstance(given, tuple) else (given, {})
            self.write(f"{name}.csv", content)
            sources[name] = {"path": f"{name}.csv", **settings}
        return Inputs.model_validate(sources)

    def load(self, extra_columns=(), **inputs):
        today = date(2027, 1, 1)
        inputs = self.inputs(**inputs)
        return load_files(self.con, inputs, self.root, self.secret, today, "main", extra_columns)

    def refusal(self, **inputs):
        with pytest.raises(ClvError) as error:
            self.load(**inputs)
        return str(error.value)

    def rows(self, columns, table="orders"):
        return self.con.sql(f"select {columns} from {table} order by all").fetchall()

    def column(self, column, table="orders"):
        """In the order of the customers' ids."""
        return [value for _, value in self.rows(f"customer_id, {column}", table)]


@pytest.fixture
def shop(tmp_path):
    with duckdb.connect(config={"threads": 1}) as con:
        yield Shop(tmp_path, con)
