"""Whether the optional `neural` extra is installed."""

from importlib.util import find_spec

from clv_tasks.errors import needs_extra

HOW_TO_INSTALL = needs_extra("A recurrent network", "neural")


def is_installed() -> bool:
    return all(find_spec(name) for name in ("jax", "optax"))
