"""Failures that a user can act on. The CLI prints them without a traceback."""


class ClvError(Exception):
    """The message names the cause and the remedy, and holds no name, address or e-mail."""


class TransientError(ClvError):
    """Trying again later may work, so the scheduler retries the task."""


class NotEnoughData(ClvError, ValueError):
    """The data cannot support a fit or an analysis. The message says what it lacks."""
