"""The sweep loop that every sampled model runs on."""

import time
from collections.abc import Callable
from typing import Any

from gpu_topics.backend import Backend
from gpu_topics.errors import InputError, Stopped
from gpu_topics.sampling.checkpoints import Checkpoints, Trace
from gpu_topics.sampling.sampler import Result, Sampler
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.signals import StopSignals
from gpu_topics.sampling.site import Site

Progress = Callable[[int, float | None], None]


def run_chain(
    sampler: Sampler[Result],
    schedule: Schedule,
    progress: Progress | None = None,
    checkpoints: Checkpoints | None = None,
) -> tuple[Result, Trace]:
    """The estimate, and the trace as (sweep, log likelihood per token). For the leading rank."""
    ranks, saved = sampler.site.ranks, checkpoints.saved if checkpoints else None
    done, trace = (saved.sweep, list(saved.trace)) if saved else (0, [])
    watched = checkpoints is not None
    ranks.wait()
    ranks.from_leader(lambda: (sampler.for_other_ranks(), schedule, done, trace, watched))
    with sampler.backend.active():
        sampler.start(saved.file if saved else None, schedule.kept_by(done))
        if checkpoints:
            checkpoints.saved = saved = None  # a mapped file keeps its room on the disk
            checkpoints.restart_clock()
        _run_sweeps(sampler, schedule, done, trace, watched, progress, checkpoints)
        return sampler.estimate(), trace


def join_chain(backend: Backend, site: Site) -> None:
    """For the other ranks: take a share of the leader's chain, if it starts one."""
    site.ranks.wait()
    if work := site.ranks.from_leader(lambda: None):
        sampler, schedule, done, trace, watched = work
        sampler.backend, sampler.site = backend, site
        with backend.active():
            sampler.start(None, schedule.kept_by(done))
            _run_sweeps(sampler, schedule, done, trace, watched)
            sampler.totals()


def dismiss_ranks(site: Site) -> None:
    """In place of `run_chain`, when there is nothing to do."""
    site.ranks.wait()
    site.ranks.from_leader(lambda: None)


def run_sweep(sampler: Sampler[Any], sweep: int, burning_in: bool) -> None:
    for round_number in range(sampler.rounds):
        sampler.sample_round(sweep, round_number, burning_in)


def _run_sweeps(
    sampler: Sampler[Any],
    schedule: Schedule,
    done: int,
    trace: Trace,
    watched: bool,
    progress: Progress | None = None,
    checkpoints: Checkpoints | None = None,
) -> None:
    with StopSignals() as signals:
        for sweep in range(done + 1, schedule.sweeps + 1):
            sampler.stage = schedule.stage(sweep)
            run_sweep(sampler, sweep, burning_in=sweep <= schedule.burn_in)
            if watched and sweep == done + 1:
                signals.listen()  # no sooner: there is nothing to lose, and compiling is slow
            if schedule.learns(sweep):
                sampler.learn_priors()
            if schedule.keeps(sweep):
                sampler.keep_sample()
            if schedule.traces(sweep):
                trace.append((sweep, sampler.log_likelihood()))
            if progress:
                progress(sweep, trace[-1][1] if trace else None)
            if watched:
                due = checkpoints is not None and checkpoints.is_due()
                stop, save = sampler.ranks.largest([signals.received, due])
                if stop or save:
                    _save(sampler, sweep, trace, checkpoints, stop)


def _save(
    sampler: Sampler[Any], sweep: int, trace: Trace, checkpoints: Checkpoints | None, stop: int
) -> None:
    sampler.backend.synchronize()
    started, message = time.monotonic(), ""
    state = sampler.stored()
    if checkpoints:
        try:
            checkpoints.write(sweep, trace, state)
            message = f"To go on from {checkpoints.path}, add --resume (resume=True in Python)."
        except InputError as error:
            message = f"No new checkpoint was saved. {error}"
            if not stop:
                sampler.site.warn(f"The fit goes on after sweep {sweep}. {message}")
        checkpoints.restart_clock(time.monotonic() - started)
    if stop:
        raise Stopped(f"Stopped after sweep {sweep}. {message}" if checkpoints else "", stop)
