"""The training loop of both networks, and their weights as files."""

import io
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
import optax

from clv_tasks.config.models import MIN_CUSTOMERS
from clv_tasks.config.neural import NeuralSettings
from clv_tasks.errors import NotEnoughData
from clv_tasks.targeting.ranking import seeded_sample

Weights = dict[str, Any]
Loss = Callable[[Weights, Any], jax.Array]

# An epoch is this many batches, so that training takes no longer on a large base.
EPOCH_BATCHES = 50
LEARNING_RATE = 0.01
MIN_IMPROVEMENT = 2e-4  # as a share of the validation loss
VALIDATION_SHARE = 0.1
MAX_VALIDATION_CUSTOMERS = 2048
REPORT_EVERY_EPOCHS = 5

_OPTIMISER = optax.chain(
    optax.clip_by_global_norm(1.0), optax.scale_by_adam(), optax.add_decayed_weights(0.01)
)
_progress = logging.getLogger("clv_tasks.progress")


@dataclass(frozen=True)
class Curves:
    """The loss at each epoch."""

    training: list[float]
    validation: list[float]


def split(customer_ids: Any, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Row positions for training and for validation, in an order that the ids alone decide."""
    if len(customer_ids) < MIN_CUSTOMERS:
        raise NotEnoughData(
            f"A network needs {MIN_CUSTOMERS} customers, and there are {len(customer_ids)}."
        )
    order = seeded_sample(customer_ids, len(customer_ids), seed)
    held_out = min(round(VALIDATION_SHARE * len(order)), MAX_VALIDATION_CUSTOMERS)
    return order[held_out:], order[:held_out]


def shuffled_batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    size = min(size, len(rows))
    while True:
        yield from rng.permutation(rows)[: len(rows) // size * size].reshape(-1, size)


def filled_batches(customers: int, size: int) -> Iterator[np.ndarray]:
    """Rows in order. The last batch repeats its last row, since JAX compiles for each shape."""
    for start in range(0, customers, size):
        yield np.minimum(np.arange(start, start + size), customers - 1)


def random_weights(inputs: int, outputs: int, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(0, inputs**-0.5, (inputs, outputs))


def train(
    name: str,
    loss: Loss,
    weights: Weights,
    batches: Iterator[Any],
    validation: Any,
    settings: NeuralSettings,
) -> tuple[Weights, Curves]:
    """Returns the weights of the epoch with the lowest validation loss."""
    weights = {key: np.asarray(value, np.float32) for key, value in weights.items()}
    state = weights, weights, _OPTIMISER.init(weights)
    curves, rate, stalled = Curves([], []), LEARNING_RATE, 0
    best, lowest = weights, float(_evaluate(loss, weights, validation))
    for epoch in range(1, settings.max_epochs + 1):
        losses = []
        for batch in islice(batches, EPOCH_BATCHES):
            state, value = _step(loss, state, batch, rate)
            losses.append(float(value))
        averaged = state[1]
        error = float(_evaluate(loss, averaged, validation))
        curves.training.append(float(np.mean(losses)))
        curves.validation.append(error)
        if epoch % REPORT_EVERY_EPOCHS == 1:
            _progress.info("%s: epoch %d, validation loss %.4f", name, epoch, error)
        improved = error < lowest * (1 - MIN_IMPROVEMENT)
        stalled, rate = (0, rate) if improved else (stalled + 1, rate / 2)
        if error < lowest:
            best, lowest = averaged, error
        if stalled == settings.patience_epochs:
            break
    _progress.info("%s: stopped at epoch %d, best validation loss %.4f", name, epoch, lowest)
    return jax.device_get(best), curves


@partial(jax.jit, static_argnums=0)
def _evaluate(loss: Loss, weights: Weights, batch: Any) -> jax.Array:
    return loss(weights, batch)


@partial(jax.jit, static_argnums=0)
def _step(loss: Loss, state: Any, batch: Any, rate: float) -> tuple[Any, jax.Array]:
    weights, averaged, moments = state
    value, gradient = jax.value_and_grad(loss)(weights, batch)
    direction, moments = _OPTIMISER.update(gradient, moments, weights)
    weights = jax.tree.map(lambda weight, move: weight - rate * move, weights, direction)
    # The last batch's luck would shift every customer's forecast the same way, so the weights
    # that are kept are a running average over about an epoch.
    averaged = optax.incremental_update(weights, averaged, 1 / EPOCH_BATCHES)
    return (weights, averaged, moments), value


def weights_to_bytes(weights: Weights) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **weights)
    return file.getvalue()


def weights_from_bytes(content: bytes) -> Weights:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))
