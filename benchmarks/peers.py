"""Time to the held-out perplexity that each peer has after a given number of sweeps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import packages_distributions, version

import click

from benchmarks import scoring
from benchmarks.cases import Case, case_command, describe_numba
from benchmarks.contenders import FIXED_PRIORS, Ours, Rival, Topics
from benchmarks.processes import apart, peak_bytes
from benchmarks.rivals import RIVALS
from benchmarks.schedule_search import shortest
from benchmarks.tables import Row
from gpu_topics.sampling.schedule import Schedule

COMPARISONS = ("defaults", "last", "average")
BURN_IN_SHARES = {"defaults": (0.75, 0.9, 0.5), "average": (0.75, 0.9, 0.5), "last": (0.9,)}
SNAPSHOTS = 5  # in an average, as in topica's default
SLACK_SECONDS = 30  # for starting, loading and scoring, before a peer's process is stopped


@dataclass(frozen=True)
class Outcome:
    sweeps: int
    seconds: float
    validation: float
    test: float
    peak_megabytes: float | None = None


def _outcome(topics: Topics, split: scoring.Split, sweeps: int, seconds: float) -> Outcome:
    scores = topics.perplexity(split.validation), topics.perplexity(split.test)
    return Outcome(sweeps, seconds, *scores)


def _pilot(rival: Rival) -> tuple[float, str]:
    return rival.pilot(), rival.tuning


def _run_peer(rival: Rival, split: scoring.Split, kept: range) -> dict[str, Outcome]:
    samples = rival.sample(kept, 0, **FIXED_PRIORS)
    last = average = _outcome(samples.last, split, kept[-1], samples.seconds)
    if samples.average is not samples.last:
        average = _outcome(samples.average, split, kept[-1], samples.seconds)
    found = {"last": last, "average": average}
    found["defaults"] = found[rival.default_estimate]
    return {name: replace(o, peak_megabytes=samples.peak_bytes / 1e6) for name, o in found.items()}


def _run_ours(case: Case, split: scoring.Split, schedule: Schedule) -> tuple[float, float]:
    run = Ours(split.train, case.k, case.threads).fit(
        schedule.sweeps, schedule.burn_in, lag=schedule.lag, **FIXED_PRIORS
    )
    return run.seconds, peak_bytes() / 1e6


def kept_sweeps(sweeps: int, snapshots: int) -> range:
    """Evenly spaced through the second half, and ending with the last."""
    lag = max(1, sweeps // (2 * snapshots))
    return range(sweeps - (snapshots - 1) * lag, sweeps + 1, lag)


def our_schedule(comparison: str, sweeps: int, burn_in_share: float) -> Schedule:
    burn_in = int(burn_in_share * sweeps)
    rest = sweeps - burn_in
    lags = {"defaults": None, "last": rest, "average": -(-rest // SNAPSHOTS)}
    return Schedule.resolve(sweeps, burn_in, lags[comparison])


class Race:
    """One corpus at one k."""

    def __init__(self, case: Case, held_out_tokens: int) -> None:
        whole = scoring.split(case.documents())
        held_out = (scoring.capped(p, held_out_tokens) for p in (whole.validation, whole.test))
        self.case, self.split = case, scoring.Split(whole.train, *held_out)
        self.outcomes: dict[str, dict[str, Outcome]] = {}

    def run_peer(
        self, name: str, sweeps: int, limit: float, over_limit: str, averaging: bool, pilot: bool
    ) -> Row:
        rival = RIVALS[name](self.split.train, self.case.k, self.case.threads)
        row: Row = {"Peer": name, "Projected, s": None, "Status": "not installed"}
        if not rival.installed():
            return row
        try:
            sweep_seconds, rival.tuning = apart(limit / 4 + SLACK_SECONDS, _pilot, rival)
            row["Projected, s"] = sweeps * sweep_seconds
            step = rival.pilot_sweeps
            allowed = min(sweeps, int(limit / sweep_seconds) // step * step)
            if pilot:
                return row | {"Status": "pilot only"}
            if allowed < sweeps and (over_limit == "skip" or allowed < 2 * step):
                return row | {"Status": f"skipped: over {limit:g} s"}
            averaging |= rival.default_estimate == "average"
            kept = kept_sweeps(allowed, SNAPSHOTS if averaging else 1)
            patience = 2 * limit + SLACK_SECONDS
            self.outcomes[name] = apart(patience, _run_peer, rival, self.split, kept)
        except (TimeoutError, ChildProcessError) as error:
            return row | {"Status": str(error)}
        return row | {"Status": "ran" if allowed == sweeps else f"cut off at {allowed} sweeps"}

    def rows(self, comparisons: Sequence[str], most_sweeps: int, best_only: bool) -> Iterator[Row]:
        ours = Ours(self.split.train, self.case.k, self.case.threads)

        @cache
        def fit(schedule: Schedule) -> Outcome:
            run = ours.fit(schedule.sweeps, schedule.burn_in, lag=schedule.lag, **FIXED_PRIORS)
            return _outcome(ours.topics(run.model), self.split, schedule.sweeps, run.seconds)

        def schedule_for(comparison: str, target: float) -> Schedule:
            def reaches(sweeps: int, share: float) -> bool:
                return fit(our_schedule(comparison, sweeps, share)).validation <= target

            found = shortest(reaches, BURN_IN_SHARES[comparison], most_sweeps)
            return our_schedule(comparison, *found)

        for comparison in comparisons:
            theirs = {name: found[comparison] for name, found in self.outcomes.items()}
            ranked = sorted(theirs, key=lambda name: theirs[name].validation)
            for rank, name in enumerate(ranked[:1] if best_only else ranked):
                schedule = schedule_for(comparison, theirs[name].validation)
                our = fit(schedule)
                if rank == 0:
                    seconds, peak = apart(None, _run_ours, self.case, self.split, schedule)
                    our = replace(our, seconds=seconds, peak_megabytes=peak)
                heading = {"Compared": comparison, "Peer": name, "Best peer": rank == 0}
                yield heading | self._beside(our, theirs[name], schedule)

    def _beside(self, our: Outcome, their: Outcome, schedule: Schedule) -> Row:
        millions = len(self.split.train.words) / 1e6
        misses = {"validation": our.validation > their.validation, "test": our.test > their.test}
        return {
            "Its sweeps": their.sweeps,
            "Our sweeps": our.sweeps,
            "Our burn-in": schedule.burn_in,
            "Its perplexity": their.test,
            "Our perplexity": our.test,
            "Its time, s": their.seconds,
            "Our time, s": our.seconds,
            "Ratio": their.seconds / our.seconds,
            "Missed on": ", ".join(split for split in misses if misses[split]),
            "Its million tokens/s": millions * their.sweeps / their.seconds,
            "Our million tokens/s": millions * our.sweeps / our.seconds,
            "Its peak, MB": their.peak_megabytes,
            "Our peak, MB": our.peak_megabytes,
        }


def _describe() -> str:
    owners = packages_distributions()
    names = {name for r in RIVALS.values() for name in owners.get(getattr(r, "module", ""), ())}
    return ", ".join([*(f"{name} {version(name)}" for name in sorted(names)), describe_numba()])


@case_command((20, 100), _describe)
@click.option("--peer", "names", multiple=True, default=list(RIVALS), type=click.Choice(RIVALS))
@click.option("--compare", multiple=True, default=COMPARISONS, type=click.Choice(COMPARISONS))
@click.option("--peer-sweeps", default=500, type=click.IntRange(20))
@click.option("--most-sweeps", default=500, type=click.IntRange(10), help="Of our longest fit.")
@click.option("--limit", default=120.0, type=click.FloatRange(0), help="Seconds for each peer.")
@click.option("--over-limit", default="cut", type=click.Choice(["cut", "skip"]))
@click.option("--held-out-tokens", default=100_000, type=click.IntRange(1), help="For each split.")
@click.option("--best-only", is_flag=True, help="Race only the best peer, which takes fewer fits.")
@click.option("--pilot", is_flag=True, help="Only project each peer's time from a few sweeps.")
def peers(
    case: Case,
    names: list[str],
    compare: list[str],
    peer_sweeps: int,
    most_sweeps: int,
    limit: float,
    over_limit: str,
    held_out_tokens: int,
    best_only: bool,
    pilot: bool,
) -> Iterator[Row]:
    """Time for a complete fit to reach each peer's perplexity, with alpha 0.1 and beta 0.01.

    `defaults` compares the estimate that each tool gives unasked (an average, for us and topica),
    `last` the last samples, and `average` means of up to five snapshots. The best peer (lowest
    perplexity) and our schedule are chosen on the validation split; the perplexities shown are
    of the test split. Each peer runs in its own process, as does our fit against the best.
    The peaks of gensim and scikit-learn leave out their worker processes.
    """
    race = Race(case, held_out_tokens)
    for name in names:
        yield race.run_peer(name, peer_sweeps, limit, over_limit, "average" in compare, pilot)
    if race.outcomes:
        yield from race.rows(compare, most_sweeps, best_only)
