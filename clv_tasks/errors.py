"""Failures that a user can act on. The CLI prints them without a traceback."""


class ClvError(Exception):
    """The message names the cause and the remedy, and holds no name, address or e-mail."""


class TransientError(ClvError):
    """Trying again later may work, so the scheduler retries the task."""


class NotEnoughData(ClvError, ValueError):
    """The data cannot support a fit or an analysis. The message says what it lacks."""


def needs_extra(subject: str, extra: str) -> str:
    """The project is not on PyPI, so an extra is installed from a clone."""
    return (
        f"{subject} needs the `{extra}` extra. In a clone of the project, run: "
        f"pip install -c constraints.txt '.[{extra}]'"
    )
