"""Our fits as a user asks for them, beside each peer's after a given number of sweeps."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from importlib.metadata import packages_distributions, version
from statistics import fmean

import click
import numpy as np

from benchmarks import scoring
from benchmarks.cases import Case, case_command, describe_numba
from benchmarks.contenders import Ours, Rival, Topics
from benchmarks.processes import apart
from benchmarks.rivals import RIVALS
from benchmarks.tables import Row
from gpu_topics.defaults import EFFORTS

SAMPLERS = "tomotopy", "topica-sparse", "mallet"
SLACK_SECONDS = 30  # for starting, loading and scoring, before a peer's process is stopped


@dataclass(frozen=True)
class Outcome:
    seconds: float
    validation: float
    test: float

    @classmethod
    def of(cls, topics: Topics, seconds: float, split: scoring.Split) -> "Outcome":
        return cls(seconds, topics.perplexity(split.validation), topics.perplexity(split.test))

    @classmethod
    def mean(cls, runs: Iterable["Outcome"]) -> "Outcome":
        return cls(*map(fmean, zip(*map(astuple, runs), strict=True)))


def kept_sweeps(sweeps: int, snapshots: int) -> range:
    """Evenly spaced through the second half, and ending with the last."""
    lag = max(1, sweeps // (2 * snapshots))
    return range(sweeps - (snapshots - 1) * lag, sweeps + 1, lag)


def _run_peer(rival: Rival, split: scoring.Split, sweeps: int, seeds: int) -> Outcome | None:
    """None if its priors ran off to NaN, as MALLET's beta can at a large k."""
    rival.tune()
    runs = []
    for seed in range(seeds):
        samples = rival.sample(kept_sweeps(sweeps, rival.snapshots), seed)
        if np.isnan(samples.average.topic_word).any():
            return None
        runs.append(Outcome.of(samples.average, samples.seconds, split))
    return Outcome.mean(runs)


def _run_ours(ours: Ours, split: scoring.Split, effort: str, seed: int) -> Outcome:
    model, seconds = ours.fit_with(effort, seed)
    return Outcome.of(ours.topics(model), seconds, split)


def _describe() -> str:
    owners = packages_distributions()
    names = {name for r in RIVALS.values() for name in owners.get(getattr(r, "module", ""), ())}
    return ", ".join([*(f"{name} {version(name)}" for name in sorted(names)), describe_numba()])


def _row(name: str, outcome: Outcome | None, note: str, best: Outcome | None = None) -> Row:
    return {
        "Tool": name,
        "Seconds": outcome and outcome.seconds,
        "Perplexity": outcome and outcome.test,
        "Times as fast": outcome and best and best.seconds / outcome.seconds,
        "Change in perplexity, %": outcome and best and 100 * (outcome.test / best.test - 1),
        "Note": note,
    }


@case_command((20, 100), _describe)
@click.option("--peer", "names", multiple=True, default=SAMPLERS, type=click.Choice(RIVALS))
@click.option("--effort", "efforts", multiple=True, default=EFFORTS[:2], type=click.Choice(EFFORTS))
@click.option("--peer-sweeps", default=500, type=click.IntRange(20))
@click.option("--seeds", default=3, type=click.IntRange(1), help="Runs of each tool, to average.")
@click.option("--limit", default=120.0, type=click.FloatRange(0), help="Seconds for a peer's run.")
@click.option("--held-out-tokens", default=100_000, type=click.IntRange(1), help="For each split.")
def peers(
    case: Case,
    names: list[str],
    efforts: list[str],
    peer_sweeps: int,
    seeds: int,
    limit: float,
    held_out_tokens: int,
) -> Iterator[Row]:
    """Time and held-out perplexity, with nothing set but k and the effort.

    The samplers learn their priors. Ours are compared with the best peer, which has the lowest
    perplexity on a validation split. The perplexities shown are of a test split.
    """
    whole = scoring.split(case.documents())
    held_out = (scoring.capped(part, held_out_tokens) for part in (whole.validation, whole.test))
    split, theirs = scoring.Split(whole.train, *held_out), {}
    for name in names:
        rival, note = RIVALS[name](split.train, case.k, case.threads), ""
        allowed = seeds * limit + SLACK_SECONDS
        try:
            if not rival.installed():
                note = "not installed"
            elif outcome := apart(allowed, _run_peer, rival, split, peer_sweeps, seeds):
                theirs[name] = outcome
            else:
                note = "its learned priors are not numbers"
        except (TimeoutError, ChildProcessError) as error:
            note = str(error)
        yield _row(name, theirs.get(name), note)
    best = min(theirs, key=lambda name: theirs[name].validation, default="")
    ours = Ours(split.train, case.k, case.threads)
    for effort in efforts:
        outcome = Outcome.mean(_run_ours(ours, split, effort, seed) for seed in range(seeds))
        yield _row(f"ours, {effort}", outcome, best and f"beside {best}", theirs.get(best))
