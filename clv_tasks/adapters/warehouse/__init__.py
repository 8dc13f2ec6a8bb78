"""The warehouse: raw tables in, marts out, on DuckDB, PostgreSQL, Spark or any dbt profile."""

from clv_tasks.adapters.warehouse.erasing import erase_customer
from clv_tasks.adapters.warehouse.sources import read_suppressions

__all__ = ["erase_customer", "read_suppressions"]
