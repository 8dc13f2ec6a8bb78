"""`clv demo`: a simulated retailer, and the monthly DAG on its files."""

from pathlib import Path
from typing import Any

from clv_tasks.commands import run
from clv_tasks.errors import ClvError
from clv_tasks.simulation.files import write_retailer

_MARKER = ".clv-demo"


def demo(folder: Path) -> dict[str, Any]:
    # The simulated files have the names that a real workspace's files are likely to have.
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise ClvError(f"{folder} holds other files, which a demo could overwrite. Name a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    config = folder / "clv.yml"
    if not config.exists():  # a second demo keeps the user's edits
        write_retailer(folder)
    return run.run(config, {})


def describe(result: dict[str, Any]) -> str:
    return f"{run.describe(result)}\nEvery customer and figure in this demo is simulated."
