"""The RFM network's arithmetic. Arrays are months × customers × variables (R, F, M and maybe C).

For each month ahead it has an output for each variable, in a form whose loss is lowest at the
mean: the purchases and sales to be added are Poisson rates, and the recency is a share of what it
would be without another purchase.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from clv_tasks.neural.training import Weights, random_weights

CODE_UNITS = 16
LONGEST_MONTH_DAYS = 31
MAX_LOG_RATE = 7.0
RECONSTRUCTION_WEIGHT = 0.1
IDENTITY_PACE = 0.1  # at full pace it memorises customers before the shared weights have learned


class Batch(NamedTuple):
    values: np.ndarray  # M is in typical orders
    inputs: np.ndarray  # the values as standardised logarithms
    is_customer: np.ndarray
    identity: np.ndarray  # a row of the identity weights, or 0 for a stranger
    counted: np.ndarray  # months × customers × months ahead: the targets that the loss counts


def initial_weights(
    variables: int, months_ahead: int, identities: int, hidden: int, rng: np.random.Generator
) -> Weights:
    return {
        "identity": np.zeros((1 + identities, CODE_UNITS)),
        "encoder": random_weights(variables, CODE_UNITS, rng),
        "encoder_bias": np.zeros(CODE_UNITS),
        "decoder": random_weights(CODE_UNITS, variables, rng),
        "decoder_bias": np.zeros(variables),
        "input": random_weights(CODE_UNITS, hidden, rng) / 2,
        "recurrent": np.eye(hidden) / 2,  # a ReLU state explodes from a random start
        "recurrent_bias": np.zeros(hidden),
        "output": np.zeros((hidden, months_ahead, variables)),
        "output_bias": np.zeros((months_ahead, variables)),
    }


def loss(weights: Weights, batch: Batch) -> jax.Array:
    code, outputs = _run(weights, batch)
    months, ahead = len(batch.values), np.arange(1, outputs.shape[2] + 1)
    later = np.minimum(np.arange(months)[:, None] + ahead, months - 1)
    now, then = batch.values[:, :, None], batch.values[later].swapaxes(1, 2)

    added = jnp.maximum(then[..., 1:3] - now[..., 1:3], 0) / _rate_units(now)
    log_rates = jnp.minimum(outputs[..., 1:3], MAX_LOG_RATE)
    deviance = jnp.exp(log_rates) - added * (log_rates + 1) + jax.scipy.special.xlogy(added, added)
    share = then[..., 0] / _longest_recency(now, ahead)
    errors = (
        optax.sigmoid_binary_cross_entropy(outputs[..., 0], share)
        + deviance.sum(axis=-1)
        + optax.sigmoid_binary_cross_entropy(outputs[..., 3:], then[..., 3:]).sum(axis=-1)
    )
    rebuilt = code @ weights["decoder"] + weights["decoder_bias"]
    misfit = jnp.square(rebuilt - batch.inputs).mean(axis=-1)
    prediction = (errors * batch.counted).sum() / jnp.maximum(batch.counted.sum(), 1)
    return prediction + RECONSTRUCTION_WEIGHT * misfit.mean(where=batch.is_customer)


@jax.jit
def predict(weights: Weights, batch: Batch) -> jax.Array:
    """Customers × months ahead × variables, from the last month."""
    outputs, now = _run(weights, batch)[1][-1], batch.values[-1][:, None]
    ahead = np.arange(1, outputs.shape[1] + 1)
    recency = jax.nn.sigmoid(outputs[..., 0]) * _longest_recency(now, ahead)
    added = jnp.exp(jnp.minimum(outputs[..., 1:3], MAX_LOG_RATE)) * _rate_units(now)
    totals = now[..., 1:3] + jax.lax.cummax(added, axis=1)
    return jnp.concatenate([recency[..., None], totals, jax.nn.sigmoid(outputs[..., 3:])], axis=-1)


def _run(weights: Weights, batch: Batch) -> tuple[jax.Array, jax.Array]:
    # A one-hot identity times a matrix is one row of that matrix.
    identity = weights["identity"][batch.identity] * (batch.identity > 0)[:, None]
    identity *= IDENTITY_PACE
    code = jax.nn.elu(batch.inputs @ weights["encoder"] + weights["encoder_bias"] + identity)

    def advance(hidden: jax.Array, month: tuple) -> tuple[jax.Array, jax.Array]:
        given, is_customer = month
        hidden = jax.nn.relu(given + hidden @ weights["recurrent"]) * is_customer[:, None]
        return hidden, hidden

    given = code @ weights["input"] + weights["recurrent_bias"]
    _, hidden = jax.lax.scan(advance, jnp.zeros_like(given[0]), (given, batch.is_customer))
    return code, jnp.tensordot(hidden, weights["output"], 1) + weights["output_bias"]


def _longest_recency(now: np.ndarray, months_ahead: np.ndarray) -> np.ndarray:
    return now[..., 0] + LONGEST_MONTH_DAYS * months_ahead


def _rate_units(now: np.ndarray) -> jax.Array:
    """One purchase, and the customer's mean order with one typical order mixed in."""
    order = (now[..., 2] + 1) / (now[..., 1] + 1)
    return jnp.stack([jnp.ones_like(order), order], axis=-1)
