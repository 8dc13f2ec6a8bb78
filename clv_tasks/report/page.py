"""The page that both reports share: answers on the first screen, then a section a finding."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from clv_tasks.findings import Finding
from clv_tasks.report.charts import draw
from clv_tasks.report.numbers import as_text

MAX_TABLE_ROWS = 60


@dataclass(frozen=True)
class Answer:
    label: str
    value: str
    detail: str
    needs_attention: bool = False


def render(findings: dict[str, Finding], order: tuple[str, ...], **first_screen: Any) -> str:
    """`order` holds the starts of the findings' names. Any other findings come last."""
    names = [name for start in order for name in findings if name.startswith(start)]
    names += [name for name in findings if name not in names]
    pages = Environment(
        loader=PackageLoader("clv_tasks.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(cells=as_text, is_numeric=pd.api.types.is_numeric_dtype)
    pages.globals.update(draw=draw, max_rows=MAX_TABLE_ROWS)
    sections = {name: findings[name] for name in names}
    return pages.get_template("report.html.j2").render(sections=sections, **first_screen)
