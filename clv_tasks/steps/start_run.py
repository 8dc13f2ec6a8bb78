"""Fix what the run was asked for, and the settings it will use."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from pydantic import ValidationError

from clv_tasks.adapters.run import Request, Run
from clv_tasks.config.reading import parse_settings
from clv_tasks.errors import ClvError
from clv_tasks.workspace import Workspace

_OVERRIDES = {"budget": "mailing", "policy": "targeting"}  # Param -> its block in clv.yml
_REMEDIES = {
    "as_of": "The as-of date must be a date such as 2027-01-31.",
    "campaign": "A campaign's name is up to 40 letters, digits, dots, dashes and underscores.",
}


def start_run(
    workspace: Workspace,
    dag: str,
    origin: str,
    logical_date: date | None,
    params: Mapping[str, Any],
) -> Run:
    """Each start gets a new folder, so a cleared run can never pick up an older run's files."""
    asked = {name: value for name, value in params.items() if value is not None}
    settings = workspace.settings.model_dump(mode="json", exclude_unset=True)
    for name, block in _OVERRIDES.items():
        if name in asked:
            settings.setdefault(block, {})[name] = asked.pop(name)
    workspace = replace(workspace, settings=parse_settings(settings, "The run's request"))

    fixed = {
        "run_id": f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{dag}-{secrets.token_hex(2)}",
        # Only a backfill acts as if it were an earlier day: real mail cannot go out in the past.
        "trigger": logical_date if origin == "backfill" else date.today(),
        "dag": dag,
        "origin": origin,
    }
    try:
        request = Request.model_validate({"as_of": logical_date} | asked | fixed)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ClvError(_REMEDIES.get(str(problem["loc"][0]), problem["msg"])) from None
    return Run.create(workspace, request)
