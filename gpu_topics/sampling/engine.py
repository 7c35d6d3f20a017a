"""The sweep loop that every sampled model runs on."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from ..backend import Backend
from .schedule import Schedule

Result = TypeVar("Result", covariant=True)
Progress = Callable[[int, float | None], None]


class Sampler(Protocol[Result]):
    """A model's chain. The engine calls it only while its back end is active."""

    backend: Backend
    rounds: int
    """Rounds in a sweep, fixed by the corpus and the settings, never by the hardware."""
    heat: float
    """Set before each sweep. It falls from 1 to 0 early in burn-in, for a model that anneals."""

    def start(self) -> None:
        """Place the corpus on the device, and draw the first assignments."""

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        """Refresh what documents share from the counts, then sample the round's documents."""

    def learn_priors(self) -> None: ...

    def keep_sample(self) -> None: ...

    def log_likelihood(self) -> float:
        """Of the words and their present assignments, per token."""

    def estimate(self) -> Result:
        """The average of the kept samples."""


def run_chain(
    sampler: Sampler[Result], schedule: Schedule, progress: Progress | None = None
) -> tuple[Result, list[tuple[int, float]]]:
    """The estimate, and the trace as (sweep, log likelihood per token)."""
    trace: list[tuple[int, float]] = []
    with sampler.backend.active():
        sampler.start()
        for sweep in range(1, schedule.sweeps + 1):
            sampler.heat = schedule.heat(sweep)
            run_sweep(sampler, sweep, burning_in=sweep <= schedule.burn_in)
            if schedule.learns(sweep):
                sampler.learn_priors()
            if schedule.keeps(sweep):
                sampler.keep_sample()
            if schedule.traces(sweep):
                trace.append((sweep, sampler.log_likelihood()))
            if progress:
                progress(sweep, trace[-1][1] if trace else None)
        return sampler.estimate(), trace


def run_sweep(sampler: Sampler[Result], sweep: int, burning_in: bool) -> None:
    for round_number in range(sampler.rounds):
        sampler.sample_round(sweep, round_number, burning_in)
