"""Whether the optional `neural` extra is installed."""

from importlib.util import find_spec

HOW_TO_INSTALL = (
    "The recurrent networks need the `neural` extra. In the project's folder, run: "
    "pip install -c constraints.txt '.[neural]'"
)


def is_installed() -> bool:
    return all(find_spec(name) for name in ("jax", "optax"))
