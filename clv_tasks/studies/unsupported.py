"""One analysis that the data cannot support must not stop the others."""

from collections.abc import Callable

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding


def or_reason(title: str, analyse: Callable[[], Finding]) -> Finding:
    try:
        return analyse()
    except NotEnoughData as reason:
        return Finding(title, [f"Not estimated. {reason}"])
