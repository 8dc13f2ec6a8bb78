"""Quoting, which keeps users' text from being read as SQL."""

from collections.abc import Iterable


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def let(name: str, value: str, body: str) -> str:
    """`body`, with `name` standing for a value that is costly to plan or compute twice."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
