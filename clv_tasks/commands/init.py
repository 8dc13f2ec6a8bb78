"""`clv init`: write a first clv.yml from the headers of the user's files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from clv_tasks.config.economics import Economics
from clv_tasks.config.inputs import COLUMNS, Source
from clv_tasks.errors import ClvError
from clv_tasks.inputs import shopify
from clv_tasks.inputs.columns import match_columns, plain
from clv_tasks.inputs.problems import header_words, is_header
from clv_tasks.inputs.sheets import find_files, open_sheets

_NEEDED = {
    "orders": ("customer_id", "order_date", "amount"),
    "customers": ("customer_id",),
    "mailings": ("customer_id", "mail_date"),
    "suppressions": (),
}
_IS_SHOPIFY = {"orders": shopify.is_orders, "customers": shopify.is_customers}
_HINTS = {
    "customers": "{path: customers.csv}  # names and addresses; without them the list holds ids",
    "mailings": "{path: mailings.csv}  # who was mailed or held out, and when",
    "suppressions": "{path: do_not_mail.csv}  # or the word none; needed to publish addresses",
}
_REST = """\
economics:  # to publish, state your own margin and piece cost
  # margin: {0.margin}  # gross margin, as a share of net sales
  # piece_cost: {0.piece_cost}  # printing and postage of one piece
  assumed_lift: {0.assumed_lift}  # the share of sales that a piece causes, until it is measured
mailing:
  publish: false  # every run is a draft until this is true
"""


def init(
    config: Path,
    orders: Sequence[str],
    customers: str | None = None,
    mailings: str | None = None,
    suppressions: str | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    if config.exists():
        raise ClvError(f"{config} exists already. Edit it, or name a new one with --config.")
    optional = {"customers": customers, "mailings": mailings, "suppressions": suppressions}
    lines, inputs = ["inputs:"], {}
    for name, paths in {"orders": orders, **{n: p and [p] for n, p in optional.items()}}.items():
        if not paths:
            lines.append(f"  # {name}: {_HINTS[name]}")
        elif name == "suppressions" and suppressions == "none":
            lines.append("  suppressions: none")
        else:
            source = Source(path=tuple(map(str, paths)), encoding=encoding)
            inputs[name] = _match(name, source)
            lines += _block(name, source, inputs[name], config.absolute().parent)
    try:
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text("\n".join([*lines, _REST.format(Economics())]), encoding="utf-8")
    except OSError as error:
        raise ClvError(f"Cannot write {config}: {error.strerror}. Choose another place.") from None
    return {"config": str(config), "inputs": inputs}


def _match(name: str, source: Source) -> dict[str, Any]:
    sheet = open_sheets(name, source, find_files(name, source, Path.cwd())[0])[0]
    if not is_header(sheet.header):
        raise ClvError(f"{sheet.label} has no header. Add a first row that names the columns.")
    if name in _IS_SHOPIFY and _IS_SHOPIFY[name](sheet.header):
        return {"shopify": True, "columns": {}, "missing": [], "unused": []}
    found = match_columns(sheet.header, COLUMNS[name], {})
    if name == "orders":
        found = _choose_money(found)
    email = match_columns(sheet.header, ["email"], {}).get("email")
    if email and name != "suppressions":
        found.setdefault("customer_id", email)
    given = found.keys() | ({"amount"} if "unit_price" in found else set())
    return {
        "shopify": False,
        "columns": {column: found[column] for column in COLUMNS[name] if column in found},
        "missing": [column for column in _NEEDED[name] if column not in given],
        "unused": [header for header in sheet.header if header and header not in found.values()],
    }


def _choose_money(found: dict[str, str]) -> dict[str, str]:
    """Keep either the amount or the unit price."""
    chosen = dict(found)
    price = chosen.pop("unit_price", None)
    amount = plain(chosen.get("amount", ""))
    # Beside a line's own price, "Total" is often the whole order's, repeated on each line.
    may_be_the_orders = amount in ("", "total", "subtotal") or amount.startswith("order")
    if price and "quantity" in chosen and may_be_the_orders:
        chosen.pop("amount", None)
        chosen["unit_price"] = price
    elif price and not amount:
        chosen["amount"] = price
    return chosen


def _block(name: str, source: Source, match: dict[str, Any], folder: Path) -> list[str]:
    paths = [_seen_from(folder, path) for path in source.path]
    lines = [f"  {name}:", f"    path: {_as_yaml(paths if len(paths) > 1 else paths[0])}"]
    if name == "orders":
        lines[-1] += "  # a pattern such as orders_*.csv takes in later exports"
    if source.encoding != "utf-8":
        lines.append(f"    encoding: {_as_yaml(source.encoding)}")
    renamed = {ours: it for ours, it in match["columns"].items() if plain(ours) != plain(it)}
    if renamed or match["missing"]:
        lines.append("    columns:  # the name here: the name in your file")
        lines += [f"      {ours}: {_as_yaml(theirs)}" for ours, theirs in renamed.items()]
        lines += [f"      {ours}: FILL_IN  # not matched" for ours in match["missing"]]
    return lines


def _seen_from(folder: Path, path: str) -> str:
    if Path(path).is_absolute() or path.startswith("~"):
        inside = Path(path).is_relative_to(folder)
        return str(Path(path).relative_to(folder)) if inside else path
    return os.path.relpath(path, folder.resolve())


def _as_yaml(value: str | list[str]) -> str:
    """One line, quoted where YAML needs it."""
    listed = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**9)
    return " ".join(listed.splitlines())[1:-1]


def describe(result: dict[str, Any]) -> str:
    lines = [f"Wrote {result['config']}, with publishing off."]
    for name, match in result["inputs"].items():
        lines.append(f"\n{name}: {'a Shopify export' if match['shopify'] else ''}".rstrip())
        lines += [f"  {ours:<20}{theirs}" for ours, theirs in match["columns"].items()]
        if match["unused"]:
            lines.append(f"  Not used: {header_words(match['unused'])}")
        if match["missing"]:
            lines.append(f"  Could not match: {', '.join(match['missing'])}. Replace each FILL_IN.")
    return "\n".join([*lines, "\nNext, `clv check` prints totals to hold against your books."])
