"""How many chains and sweeps a fit gets, where the user leaves that open."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpu_topics import defaults
from gpu_topics.errors import InputError, whole_number
from gpu_topics.sampling.schedule import Schedule

SCHEDULE = ("sweeps", "burn_in", "lag")
MAX_CHAINS = 256
MAX_POOLED_TOPICS = 2**15  # of all chains together
POOLED_PER_CHAIN = 256  # above this k, a search has fewer chains
MAX_SEARCHED_K = 512  # unasked; beyond it, grouping the chains' topics takes longer than a fit
MAX_GROUPED_K = 1024  # even if asked: the memory for grouping grows with the square of k


@dataclass(frozen=True, kw_only=True)
class Effort:
    chains: int
    chain_sweeps: int = 12  # up to twice as many, in fewer chains, for a large corpus
    chain_tokens: int  # that a chain of the search reads, at most
    trials: int
    burn_in: int  # of the last chain, at least; `Schedule` explains the next two
    most_added: int
    least_gain: float
    sampling: tuple[int, int]  # the sweeps after burn-in, for a large corpus and for a small one
    samples: tuple[int, int]  # that those keep
    one_chain: int  # the sweeps, if there is no search
    large_k: Schedule  # in its place beyond `MAX_SEARCHED_K`, where a sample costs and says more
    # Shares settle sooner in shorter documents. Below this mean length, a corpus gets fewer sweeps.
    full_length: int = 0


EFFORTS = {
    "quick": Effort(
        chains=4,
        chain_sweeps=6,
        chain_tokens=150_000,
        trials=2,
        burn_in=20,
        most_added=40,
        least_gain=0.05,
        sampling=(15, 90),
        samples=(5, 15),
        one_chain=defaults.SWEEPS // 5,
        large_k=Schedule(110, 100, 4),
        full_length=90,
    ),
    "normal": Effort(
        chains=44,
        chain_tokens=1_000_000,
        trials=8,
        burn_in=30,
        most_added=200,
        least_gain=0.005,
        sampling=(80, 160),
        samples=(16, 16),
        one_chain=defaults.SWEEPS,
        large_k=Schedule(1000, 500, 25),
    ),
    "thorough": Effort(
        chains=128,
        chain_tokens=2_000_000,
        trials=24,
        burn_in=100,
        most_added=1000,
        least_gain=0.001,
        sampling=(400, 1000),
        samples=(50, 50),
        one_chain=3 * defaults.SWEEPS,
        large_k=Schedule(3000, 1500, 30),
    ),
}
SMALL_TOKENS = 1_000_000  # beyond this, one sample says more, and fewer sweeps are kept
LEAST_BURN_IN_SHARE = 0.6  # of `large_k`'s, where `full_length` cuts it


def checked_effort(k: int, options: Mapping[str, Any]) -> dict[str, Any]:
    """`effort`, `chains` and the schedule. None stands for what the fit is to choose."""
    effort, chains = options.get("effort"), options.get("chains")
    if effort is not None and (not isinstance(effort, str) or effort not in EFFORTS):
        raise InputError(f"effort must be {', '.join(EFFORTS)}, not {effort!r}.")
    if chains is not None:
        most = min(MAX_CHAINS, MAX_POOLED_TOPICS // k)
        chains = whole_number(f"chains, at k={k},", chains, 1, most)
        if chains > 1 and k > MAX_GROUPED_K:
            raise InputError(
                f"Several chains can be joined for a k of up to {MAX_GROUPED_K:,}, not {k:,}. "
                "Leave out --chains (chains= in Python), or lower k."
            )
    given = {name: options[name] for name in SCHEDULE if options.get(name) is not None}
    if not given:
        return dict.fromkeys(SCHEDULE) | {"effort": effort or defaults.EFFORT, "chains": chains}
    schedule = Schedule.resolve(**given)
    search = {"effort": effort, "chains": chains} if effort or chains else {}
    return {name: getattr(schedule, name) for name in SCHEDULE} | search


def searches(options: Mapping[str, Any], k: int) -> bool:
    if options.get("chains"):
        return options["chains"] > 1
    return bool(options.get("effort")) and k <= MAX_SEARCHED_K


def choose(
    options: Mapping[str, Any], k: int, tokens: int, sweep_cost: float, length: float = 0
) -> tuple[Effort, Schedule]:
    """The effort, with its chains settled, and the last chain's schedule.

    `length` is that of a mean document.
    """
    effort, chains = EFFORTS[options.get("effort") or defaults.EFFORT], options.get("chains")
    if chains is None and searches(options, k):
        chains = min(effort.chains, POOLED_PER_CHAIN * effort.chains // k, MAX_POOLED_TOPICS // k)
    longer = min(max(tokens / (2 * effort.chain_tokens), 1), 2)
    if not options.get("chains") and chains:
        chains = max(2, round(chains / longer**0.5))
    effort = replace(effort, chains=chains or 1, chain_sweeps=int(longer * effort.chain_sweeps))
    if options["sweeps"] is not None:
        return effort, Schedule(*(options[name] for name in SCHEDULE))
    part = length / effort.full_length if length < effort.full_length else 1
    if effort.chains == 1 and k > MAX_SEARCHED_K:
        whole = effort.large_k
        cut = round(whole.burn_in * (1 - max(part, LEAST_BURN_IN_SHARE)))
        return effort, Schedule(whole.sweeps - cut, whole.burn_in - cut, whole.lag)
    if effort.chains == 1:
        return effort, Schedule.resolve(effort.one_chain)
    least, most = effort.sampling
    sampling = max(part * min(most * SMALL_TOKENS // tokens, most), least) / sweep_cost
    samples = round(float(np.interp(sampling, effort.sampling, effort.samples)))
    lag = max(1, round(sampling / samples))
    added = int(effort.most_added / sweep_cost)
    sweeps = effort.burn_in + lag * samples
    return effort, Schedule(sweeps, effort.burn_in, lag, added, effort.least_gain)
