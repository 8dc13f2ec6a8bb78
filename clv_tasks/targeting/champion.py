"""Which policy ranks the list. The holder keeps its place until another beats it on evidence."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from clv_tasks.config.settings import Settings
from clv_tasks.targeting.backtest import Trial
from clv_tasks.targeting.policies import DEFAULT_POLICY, POLICIES, SHORT_HISTORY_POLICY, contenders

RESAMPLES = 400
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Verdict:
    champion: str
    reason: str
    lead_over_rfm: Interval | None = None  # extra net sales at equal circulation, as a share
    # Each policy's mean selection profit less the holder's, on the dates used to choose.
    against_holder: dict[str, Interval] | None = None
    holder: str | None = None


def split_dates(trials: list[Trial]) -> tuple[list[Trial], list[Trial]]:
    """The older two thirds choose the champion. The rest, which had no say, measure its lead."""
    choosing = len(trials) * 2 // 3
    return trials[:choosing], trials[choosing:]


def choose_champion(trials: list[Trial], settings: Settings, incumbent: str | None) -> Verdict:
    if not trials:
        return Verdict(SHORT_HISTORY_POLICY, "the orders cannot support a backtest")
    names = contenders(settings.targeting)
    holder = incumbent if incumbent is not None and incumbent in names else DEFAULT_POLICY
    choosing, measuring = split_dates(trials)
    leads = _leads_over(holder, names, choosing, settings) if choosing else {}
    winners = [
        name
        for name, lead in leads.items()
        if lead.low > 0 and _wins_most_dates(name, holder, choosing, settings)
    ]
    role = "the last published list used it" if holder == incumbent else "it is the default"
    if settings.targeting.policy:
        champion, reason = str(settings.targeting.policy), "targeting.policy names it"
    elif winners:
        champion = max(winners, key=lambda name: leads[name].value)
        reason = f"it earned more than {POLICIES[holder].label}, by more than chance explains"
    elif choosing:
        champion, reason = holder, f"{role}, and no rival beat it by more than chance explains"
    else:
        champion, reason = holder, f"{role}, and one backtest date is too few to change that"
    return Verdict(champion, reason, _lead_over_rfm(champion, measuring, settings), leads, holder)


def _leads_over(
    holder: str, names: list[str], trials: list[Trial], settings: Settings
) -> dict[str, Interval]:
    """Intervals that hold for all rivals at once (Bonferroni): one of nine is often lucky."""
    rivals = [name for name in names if name != holder]
    earned = _by_customer(trials, names, "profit", settings.targeting.depths)
    gains = earned[rivals].sub(earned[holder], axis=0).to_numpy()
    z = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / len(rivals))
    reach = z * resampled_totals(gains, settings.seed).std(axis=0, ddof=1)
    return {
        name: Interval(lead, lead - margin, lead + margin)
        for name, lead, margin in zip(rivals, gains.sum(axis=0), reach, strict=True)
    }


def _wins_most_dates(rival: str, holder: str, trials: list[Trial], settings: Settings) -> bool:
    """Resampling customers cannot see that a lead came from one odd season."""

    def profit(trial: Trial, name: str) -> float:
        return sum(trial.totals(trial.top(name, d))["profit"] for d in settings.targeting.depths)

    return 2 * sum(profit(trial, rival) > profit(trial, holder) for trial in trials) > len(trials)


def _lead_over_rfm(champion: str, trials: list[Trial], settings: Settings) -> Interval | None:
    sales = _by_customer(trials, [champion, "rfm"], "revenue", settings.targeting.depths)
    ours, theirs = sales[champion].to_numpy(), sales["rfm"].to_numpy()
    totals = resampled_totals(np.column_stack([ours, theirs]), settings.seed)
    if totals[:, 1].min() <= 0:  # a share of nothing
        return None
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(totals[:, 0] / totals[:, 1] - 1, [tail, 1 - tail])
    return Interval(float(ours.sum() / theirs.sum() - 1), float(low), float(high))


def _by_customer(
    trials: list[Trial], names: list[str], outcome: str, depths: tuple[float, ...]
) -> pd.DataFrame:
    """Each customer's part in each policy's mean result over dates and depths."""
    parts = []
    for trial in trials:
        values, columns = trial.outcomes[outcome].to_numpy(float), {}
        for name in names:
            chosen = np.concatenate([trial.top(name, depth) for depth in depths])
            columns[name] = values * np.bincount(chosen, minlength=len(values))
        parts.append(pd.DataFrame(columns, index=trial.outcomes["customer_id"]))
    return pd.concat(parts).groupby(level=0).sum() / (len(trials) * len(depths))


def resampled_totals(by_customer: np.ndarray, seed: int) -> np.ndarray:
    """A paired bootstrap: each draw of customers serves every column and all of their dates."""
    rng, n = np.random.default_rng(seed), len(by_customer)
    draws = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    return np.array([counts @ by_customer for counts in draws])
