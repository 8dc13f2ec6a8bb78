"""The LSTM's arithmetic. Arrays are weeks × customers × features."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.nn import sigmoid

from clv_tasks.neural.sequences import BEFORE_FIRST_PURCHASE, MAX_COUNT
from clv_tasks.neural.training import Weights, random_weights

CLASSES = MAX_COUNT + 1
State = tuple[jax.Array, jax.Array]


class Batch(NamedTuple):
    counts: np.ndarray  # of past weeks; the next two go on into the weeks to be forecast
    mailings: np.ndarray
    calendar: np.ndarray  # the same for every customer
    statics: np.ndarray  # the same in every week


def initial_weights(example: Batch, hidden: int, rng: np.random.Generator) -> Weights:
    """Covariates start with no effect, so one that never varies in training never has any."""
    later = example.counts[1:][example.counts[:-1] != BEFORE_FIRST_PURCHASE]
    seen = np.bincount(later, minlength=CLASSES) + 0.5
    calendar, statics = example.calendar.shape[1], example.statics.shape[1]
    # Memories of 2 to 52 weeks from the start: purchases are too rare to teach them quickly.
    keep = np.log(np.geomspace(2, 52, hidden) - 1)
    return {
        "gates_count": random_weights(CLASSES, 4 * hidden, rng),
        "gates_hidden": random_weights(hidden, 4 * hidden, rng) / 2,
        "gates_mailings": np.zeros((1, 4 * hidden)),
        "gates_calendar": np.zeros((calendar, 4 * hidden)),
        "gates_statics": np.zeros((statics, 4 * hidden)),
        "gates_bias": np.concatenate([-keep / 2, keep, np.zeros(2 * hidden)]),
        "dense": random_weights(hidden, hidden, rng),
        "dense_calendar": np.zeros((calendar, hidden)),
        "dense_bias": np.zeros(hidden),
        "output": random_weights(hidden, CLASSES, rng) / 2,
        "output_bias": np.log(seen / seen.sum()),
    }


def loss(weights: Weights, batch: Batch) -> jax.Array:
    """The cross-entropy of each week's count, given the weeks before it."""
    _, hidden = _read_history(weights, batch)
    logits = _logits(weights, hidden, batch.calendar[1:, None])
    errors = optax.softmax_cross_entropy(logits, jax.nn.one_hot(batch.counts[1:], CLASSES))
    is_customer = batch.counts[:-1] != BEFORE_FIRST_PURCHASE
    return (errors * is_customer).sum() / jnp.maximum(is_customer.sum(), 1)


@jax.jit
def simulate(weights: Weights, batch: Batch, strata: np.ndarray, keys: np.ndarray) -> jax.Array:
    """Expected purchases, coming weeks × customers, averaged over simulated futures.

    `strata` (weeks × futures) spreads each week's draws evenly over [0, 1). Each customer's key
    shifts them, so that their futures depend on no other row.
    """
    past, (weeks, futures) = len(batch.counts), strata.shape
    shifts = jax.vmap(lambda key: jax.random.uniform(jax.random.key(key), (weeks,)))(keys).T

    def advance(carried: tuple[State, jax.Array], week: tuple) -> tuple[tuple, jax.Array]:
        mailings, calendar, stratum, shift = week
        state = _cell(weights, *carried, mailings, calendar, batch.statics)
        chances = jax.nn.softmax(_logits(weights, state[0], calendar))
        draws = (stratum[:, None] + shift) % 1
        drawn = (draws[..., None] > chances @ np.tri(MAX_COUNT, CLASSES).T).sum(axis=-1)
        # The mean of the distribution has the same average as the draw, with far less noise.
        return (state, drawn), (chances @ np.arange(CLASSES)).mean(axis=0)

    state, _ = _read_history(weights, batch)
    now = state, batch.counts[-1].astype(np.int32)
    copies = jax.tree.map(lambda array: jnp.broadcast_to(array, (futures, *array.shape)), now)
    coming = batch.mailings[past:], batch.calendar[past:], strata, shifts
    return jax.lax.scan(advance, copies, coming)[1]


def _read_history(weights: Weights, batch: Batch) -> tuple[State, jax.Array]:
    """The step that predicts a week reads its covariates, and the count of the week before."""

    # Working the gates out again for the gradient is quicker than storing every week's.
    @partial(jax.checkpoint, prevent_cse=False)
    def advance(state: State, week: tuple) -> tuple[State, jax.Array]:
        last_count, mailings, calendar = week
        state = _cell(weights, state, last_count, mailings, calendar, batch.statics)
        return state, state[0]

    past, customers = batch.counts.shape
    blank = jnp.zeros((customers, len(weights["dense"])))
    weeks = batch.counts[:-1], batch.mailings[1:past], batch.calendar[1:past]
    return jax.lax.scan(advance, (blank, blank), weeks)


def _cell(
    weights: Weights,
    state: State,
    last_count: jax.Array,
    mailings: jax.Array,
    calendar: jax.Array,
    statics: np.ndarray,
) -> State:
    hidden, memory = state
    gates = (
        hidden @ weights["gates_hidden"]
        + jax.nn.one_hot(last_count, CLASSES) @ weights["gates_count"]
        + mailings[:, None] * weights["gates_mailings"]
        + statics @ weights["gates_statics"]
        + (calendar @ weights["gates_calendar"] + weights["gates_bias"])
    )
    write, keep, candidate, show = jnp.split(gates, 4, axis=-1)
    memory = sigmoid(keep) * memory + sigmoid(write) * jnp.tanh(candidate)
    memory *= (last_count != BEFORE_FIRST_PURCHASE)[..., None]
    return sigmoid(show) * jnp.tanh(memory), memory


def _logits(weights: Weights, hidden: jax.Array, calendar: np.ndarray) -> jax.Array:
    from_calendar = calendar @ weights["dense_calendar"] + weights["dense_bias"]
    dense = jnp.tanh(hidden @ weights["dense"] + from_calendar)
    return dense @ weights["output"] + weights["output_bias"]
