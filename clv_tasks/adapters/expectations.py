"""Runs the Great Expectations suites. Results hold counts, never a customer's values."""

from typing import Any

import pandas as pd
import yaml

from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.bundle import EXPECTATIONS
from clv_tasks.errors import ClvError

_COUNTS_ONLY = {"result_format": "SUMMARY", "partial_unexpected_count": 0}
_VALUES_SHOWN = 10


def enforce(folder: RunFolder, suite: str, rows: pd.DataFrame, **parameters: float | None) -> None:
    """Save the results as checks/<suite>.json, and stop the run if a critical rule is broken."""
    rules = validate(suite, rows, parameters)
    broken = [rule for rule in rules if rule["status"] == "failed"]
    folder.write_json(f"checks/{suite}.json", {"success": not broken, "rules": rules})
    if broken:
        lines = [f"  Broken: {r['rule']} ({r['found']}). {r['remedy']}" for r in broken]
        raise ClvError("\n".join([f"The {suite} checks failed. Nothing was published.", *lines]))


def validate(suite: str, rows: pd.DataFrame, parameters: dict[str, Any]) -> list[dict[str, str]]:
    import great_expectations as gx  # seconds to import

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}  # type: ignore[assignment]
    asset = context.data_sources.add_pandas(suite).add_dataframe_asset(suite)
    batch = asset.add_batch_definition_whole_dataframe(suite).get_batch({"dataframe": rows})
    definition = yaml.safe_load((EXPECTATIONS / f"{suite}.yml").read_bytes())
    outcome = batch.validate(
        gx.ExpectationSuite(**definition),
        result_format=_COUNTS_ONLY,
        expectation_parameters=parameters,
    )
    remedy = definition.get("meta", {}).get("remedy", "")
    return [_summarise(result, rows, remedy) for result in outcome.results]


def _summarise(result: Any, rows: pd.DataFrame, default_remedy: str) -> dict[str, str]:
    rule = result.expectation_config
    broken = "warning" if rule.severity == "warning" else "failed"
    return {
        "rule": rule.description,
        "status": "passed" if result.success else broken,
        "found": _found(result, rows),
        "remedy": "" if result.success else rule.meta.get("remedy", default_remedy),
    }


def _found(result: Any, rows: pd.DataFrame) -> str:
    rule, counts = result.expectation_config, result.result
    if rule.meta.get("show_values"):
        values = rows[rule.kwargs["column"]].dropna().unique().tolist()
        more = f" and {len(values) - _VALUES_SHOWN} more" if len(values) > _VALUES_SHOWN else ""
        return ", ".join(values[:_VALUES_SHOWN]) + more or "none"
    if "unexpected_count" in counts:
        return f"{counts['unexpected_count']:,} of {counts['element_count']:,} rows break it"
    if counts.get("observed_value") is None:
        return "could not be evaluated"
    names = {"min_value": "lower limit", "max_value": "upper limit", "value": "expected"}
    limits = [
        f"{name} {rule.kwargs[key]:,.0f}"
        for key, name in names.items()
        if rule.kwargs.get(key) is not None
    ]
    return "; ".join([f"found {counts['observed_value']:,.0f}", *limits])
