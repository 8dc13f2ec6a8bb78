"""Stand-ins for dbt's own template names, so that sqlfluff can render the models without it."""

from pathlib import Path
from types import SimpleNamespace

import yaml

_PROJECT = yaml.safe_load((Path(__file__).parents[1] / "dbt_project.yml").read_text())

var = (_PROJECT["vars"] | {"covariates": ["tier"]}).get
target = SimpleNamespace(type="duckdb")
adapter = SimpleNamespace(quote=str)
dbt = SimpleNamespace(
    type_string=lambda: "text",
    dateadd=lambda part, count, day: f"dateadd('{part}', {count}, {day})",
    datediff=lambda first, last, part: f"datediff('{part}', {first}, {last})",
)
