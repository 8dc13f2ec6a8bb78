"""The `clv` command. Each command imports its own module, so that --help answers at once."""

import gc
import json
import sys
from contextlib import redirect_stdout
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from clv_tasks.errors import ClvError

app = typer.Typer(
    help="Decide which customers are worth a mailing, and show the proof.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so addresses
    rich_markup_mode=None,
)

CONFIG = Path("clv.yml")
Config = Annotated[Path, Option("--config", help="The settings file.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
AsOf = Annotated[
    datetime | None, Option(formats=["%Y-%m-%d"], help="Use only the orders before this day.")
]
Customer = Annotated[str, Argument(help="A customer id, or the e-mail where that is the key.")]


@app.command()
def demo(
    folder: Annotated[Path, Argument(help="Where to write it.")] = Path("demo"),
    as_json: Json = False,
) -> None:
    """Simulate a retailer, and run the monthly DAG on its files."""
    _execute("demo", as_json, folder)


@app.command()
def init(
    orders: Annotated[list[str], Argument(help="Your order exports.")],
    customers: Annotated[str | None, Option(help="Names and addresses.")] = None,
    mailings: Annotated[str | None, Option(help="Who was mailed, and when.")] = None,
    suppressions: Annotated[str | None, Option(help="Who must not be mailed.")] = None,
    encoding: Annotated[str, Option(help="Of the files, such as windows-1252.")] = "utf-8",
    config: Config = CONFIG,
    as_json: Json = False,
) -> None:
    """Write a clv.yml for your files, with publishing off."""
    _execute("init", as_json, config, orders, customers, mailings, suppressions, encoding)


@app.command()
def check(config: Config = CONFIG, as_json: Json = False) -> None:
    """Read the inputs, and print totals to hold against your books."""
    _execute("check", as_json, _workspace(config))


@app.command()
def run(
    as_of: AsOf = None,
    campaign: Annotated[str | None, Option(help="Default: the mail date's month.")] = None,
    budget: Annotated[float | None, Option(help="Overrides mailing.budget.")] = None,
    policy: Annotated[str | None, Option(help="Rank by this policy, not the champion.")] = None,
    draft: Annotated[bool, Option("--draft", help="Do not publish.")] = False,
    accept_change: Annotated[
        bool, Option("--accept-change", help="Accept a list that has collapsed or exploded.")
    ] = False,
    config: Config = CONFIG,
    as_json: Json = False,
) -> None:
    """Run the monthly DAG: score, select, check and publish."""
    params = {"campaign": campaign, "budget": budget, "policy": policy}
    params |= {"as_of": _day(as_of), "draft": draft, "accept_change": accept_change}
    _execute("run", as_json, config, params)


@app.command()
def study(as_of: AsOf = None, config: Config = CONFIG, as_json: Json = False) -> None:
    """Run the study DAG: lifetimes, cold start, classifiers, networks."""
    _execute("study", as_json, config, {"as_of": _day(as_of)})


@app.command()
def publish(
    run: Annotated[str, Argument(help="The draft's run id or folder.")],
    config: Config = CONFIG,
    as_json: Json = False,
) -> None:
    """Release a reviewed draft to the vendor."""
    _release("publish", as_json, config, run)


@app.command()
def void(campaign: str, config: Config = CONFIG, as_json: Json = False) -> None:
    """Record that a published list was not posted."""
    _release("void", as_json, config, campaign)


@app.command()
def explain(
    customer: Customer,
    run: Annotated[str | None, Option(help="A run id or folder. Default: the latest.")] = None,
    config: Config = CONFIG,
    as_json: Json = False,
) -> None:
    """Say why a customer is in or out of the list."""
    _execute("explain", as_json, _workspace(config), customer, run)


@app.command()
def forget(customer: Customer, config: Config = CONFIG, as_json: Json = False) -> None:
    """Erase a person, and keep them from coming back."""
    _execute("forget", as_json, _workspace(config), customer)


@app.command()
def prune(
    keep_days: Annotated[int, Option(min=0, help="Keep runs newer than this.")] = 90,
    config: Config = CONFIG,
    as_json: Json = False,
) -> None:
    """Delete old runs' files. Measuring lift needs none of them."""
    _execute("prune", as_json, _workspace(config), keep_days)


@app.command()
def up(
    airflow_port: Annotated[int, Option(min=1, max=65535)] = 8080,
    mlflow_port: Annotated[int, Option(min=1, max=65535)] = 5000,
    config: Config = CONFIG,
) -> None:
    """Start Airflow and MLflow, with their web pages, on loopback."""
    _command("up").up(config, airflow_port, mlflow_port)


def main() -> None:
    try:
        app()
    except (ClvError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # or Python spends seconds at exit, collecting what Airflow imported


def _command(name: str) -> Any:
    return import_module(f"clv_tasks.commands.{name}")


def _execute(name: str, as_json: bool, *arguments: Any) -> dict[str, Any]:
    command = _command(name)
    with redirect_stdout(sys.stderr):  # whatever a library prints is not the result
        result: dict[str, Any] = getattr(command, name)(*arguments)
    print(json.dumps(result, default=str) if as_json else command.describe(result), flush=True)
    return result


def _release(name: str, as_json: bool, config: Path, subject: str) -> None:
    workspace = _workspace(config)
    result = _execute(name, as_json, workspace, subject)
    with redirect_stdout(sys.stderr):
        _command("after_release").after_release(workspace, result["run_dir"])


def _workspace(config: Path) -> Any:
    from clv_tasks.workspace import Workspace

    return Workspace.open(config)


def _day(moment: datetime | None) -> str | None:
    return moment.date().isoformat() if moment else None
