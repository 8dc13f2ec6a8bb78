"""Quoting, which keeps users' text from being read as SQL."""

from collections.abc import Iterable


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
