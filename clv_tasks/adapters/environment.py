"""Secrets, which clv.yml names and the environment holds."""

import os

from clv_tasks.errors import ClvError


def secret_from(variable: str, setting: str) -> str:
    if value := os.environ.get(variable):
        return value
    raise ClvError(f"{setting} names the environment variable {variable}, which is empty. Set it.")
