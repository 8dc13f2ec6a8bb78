"""The experiment inside every campaign: who is held out, and who is mailed below the cut."""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np
import pandas as pd

from clv_tasks.config.lift import LiftSettings
from clv_tasks.identity import keyed_hash

BANDS = 5
_MIN_HOLDOUTS_A_BAND = 10
# The bands below the cut, as shares of the households there. Each gives as many test pieces, so
# the sample is densest next to the cut, where the answer can change the list.
_BELOW_CUT_EDGES = np.array([0, 0.05, 0.25, 1])
_MAX_FLOOR_SHARE = 0.02  # of all households, so that the floor cannot swamp a small base
_MAX_SHARE_OF_LIMIT = 0.10  # the most that test pieces may take from names that pay


def assign(
    households: Iterable[str],
    cut: int,
    holdout_share: float,
    secret: bytes,
    campaign: str,
    settings: LiftSettings,
    max_pieces: int | None = None,
) -> pd.DataFrame:
    """One row for each of `households`, which are distinct and come best first.

    The first `cut` are worth mailing, less any that `max_pieces` leaves no room for. A household
    gets a piece if it is `assigned` and not in the `holdout`. `probability` is its chance of that
    once assigned. Bands 1 to 5 lie above the cut and 6 to 8 below. A `holdout_share` of zero
    switches the experiment off.
    """
    draws = _draws(households, secret, campaign)
    cut, tests = _sizes(len(draws), cut, holdout_share, settings, max_pieces)
    band = np.zeros(len(draws), dtype=int)
    assigned, holdout = np.zeros((2, len(draws)), dtype=bool)
    probability = np.zeros(len(draws))
    for number, start, stop, held, mailed in _bands(len(draws), cut, holdout_share, tests):
        band[start:stop] = number
        if held + mailed:
            shuffled = start + np.argsort(draws[start:stop])
            # From opposite ends, so that a revised list never swaps a test name's arm.
            holdout[shuffled[:held]] = True
            drawn = np.concatenate([shuffled[:held], shuffled[::-1][:mailed]])
            assigned[drawn] = True
            probability[drawn] = mailed / (held + mailed)
    return pd.DataFrame(
        {
            "assigned": assigned,
            "holdout": holdout,
            "below_cut": np.arange(len(draws)) >= cut,
            "band": band,
            "probability": probability,
        }
    )


def _draws(households: Iterable[str], secret: bytes, campaign: str) -> np.ndarray:
    """A keyed SipHash of each household. pandas applies the key to text only."""
    text = pd.Series(households).astype(str).to_numpy(object)
    key = keyed_hash(secret, "holdout", campaign)[:16]
    return pd.util.hash_array(text, hash_key=key, categorize=False)


def _sizes(
    households: int, cut: int, holdout_share: float, settings: LiftSettings, limit: int | None
) -> tuple[int, int]:
    """The cut and the number of test pieces, once both fit within the limit."""

    def circulation(depth: int) -> int:
        return depth - round(depth * holdout_share)

    limit = households if limit is None else limit
    pieces = min(circulation(cut), limit)
    floor = min(settings.min_test_pieces, round(_MAX_FLOOR_SHARE * households))
    tests = max(round(settings.test_share * pieces), floor) if holdout_share else 0
    tests = min(tests, max(limit - pieces, int(_MAX_SHARE_OF_LIMIT * limit)))
    if circulation(cut) + min(tests, (households - cut) // 2) > limit:
        cut = bisect_right(range(cut + 1), limit - tests, key=circulation) - 1
    return cut, min(tests, (households - cut) // 2)


def _bands(
    households: int, cut: int, holdout_share: float, tests: int
) -> list[tuple[int, int, int, int, int]]:
    """Each band's number, its first and last-plus-one rank, and how many to hold out and mail."""
    count = int(np.clip(cut * holdout_share // _MIN_HOLDOUTS_A_BAND, 1, BANDS))
    edges = np.linspace(0, cut, count + 1).round().astype(int)
    held = np.diff(np.round(edges * holdout_share)).astype(int)
    bands = [
        (i + 1, edges[i], edges[i + 1], held[i], edges[i + 1] - edges[i] - held[i])
        for i in range(count)
    ]
    # Even widths, because each test piece has a held-out twin. That twin costs nothing.
    edges = cut + 2 * np.floor(_BELOW_CUT_EDGES * (households - cut) / 2).astype(int)
    edges[-1] = households
    for i, width in enumerate(np.diff(edges)):
        pairs = min(-(-tests // (len(edges) - 1 - i)), width // 2)
        bands.append((BANDS + 1 + i, edges[i], edges[i + 1], pairs, pairs))
        tests -= pairs
    return bands
