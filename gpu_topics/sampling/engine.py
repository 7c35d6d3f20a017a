"""The sweep loop that every sampled model runs on."""

import signal
import threading
import time
from collections.abc import Callable
from typing import Any, Self

from gpu_topics.backend import Backend
from gpu_topics.errors import InputError, Stopped
from gpu_topics.sampling.checkpoints import Checkpoints, Trace
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.topic_counts import TopicCounts

# Called after each sweep with its number and the latest log likelihood per token, if any.
Progress = Callable[[int, float | None], None]
_DEFAULTS = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


def run_chain(
    sampler: Sampler,
    schedule: Schedule,
    progress: Progress | None = None,
    checkpoints: Checkpoints | None = None,
) -> tuple[TopicCounts, Trace]:
    """The estimate, and the trace as (sweep, log likelihood per token). For the leading rank."""
    comm, saved = sampler.runtime.comm, checkpoints.saved if checkpoints else None
    done, trace = (saved.sweep, list(saved.trace)) if saved else (0, [])
    watched, schedule = checkpoints is not None, schedule.after(trace)
    if saved:
        saved.file.require(done <= schedule.sweeps, "its sweep is impossible")
    comm.wait()
    comm.from_leader(lambda: (sampler.for_other_ranks(), schedule, done, trace, watched))
    with sampler.backend.active():
        sampler.start(saved.file if saved else None, schedule.kept_by(done))
        if checkpoints:
            checkpoints.saved = saved = None  # a mapped file keeps its room on the disk
            checkpoints.restart_clock()
        _run_sweeps(sampler, schedule, done, trace, watched, progress, checkpoints)
        return sampler.estimate(), trace


def join_chain(backend: Backend, runtime: Runtime) -> None:
    """For the other ranks: take a share of the leader's chain, if it starts one."""
    runtime.comm.wait()
    if work := runtime.comm.from_leader(lambda: None):
        sampler, schedule, done, trace, watched = work
        sampler.backend, sampler.runtime = backend, runtime
        with backend.active():
            sampler.start(None, schedule.kept_by(done))
            _run_sweeps(sampler, schedule, done, trace, watched)
            sampler.totals()


def dismiss_ranks(runtime: Runtime) -> None:
    """In place of `run_chain`, when there is nothing to do."""
    runtime.comm.wait()
    runtime.comm.from_leader(lambda: None)


def run_sweep(sampler: Sampler, sweep: int, burning_in: bool) -> None:
    for round_number in range(sampler.rounds):
        sampler.sample_round(sweep, round_number, burning_in)


def _run_sweeps(
    sampler: Sampler,
    schedule: Schedule,
    done: int,
    trace: Trace,
    watched: bool,
    progress: Progress | None = None,
    checkpoints: Checkpoints | None = None,
) -> None:
    with StopSignals() as signals:
        sweep = done
        while (sweep := sweep + 1) <= schedule.sweeps:
            sampler.stage = schedule.stage(sweep)
            run_sweep(sampler, sweep, burning_in=sweep <= schedule.burn_in)
            if watched and sweep == done + 1:
                signals.listen()  # no sooner: there is nothing to lose, and compiling is slow
            if schedule.judges(sweep):
                trace.append((sweep, sampler.log_likelihood()))
                schedule = schedule.after(trace)
                sampler.settled = sweep == schedule.burn_in
            if schedule.learns(sweep):
                sampler.learn_priors()
            if schedule.raises_alpha(sweep):
                sampler.raise_alpha()
            if schedule.keeps(sweep):
                sampler.keep_sample()
            if schedule.traces(sweep):
                trace.append((sweep, sampler.log_likelihood()))
            likelihood = trace[-1][1] if trace else None
            sampler.runtime.advance("Sweep", sweep, schedule.sweeps, likelihood)
            if progress:
                progress(sweep, likelihood)
            if watched:
                due = checkpoints is not None and checkpoints.is_due()
                stop, save = sampler.comm.largest([signals.received, due])
                if stop or save:
                    _save(sampler, sweep, trace, checkpoints, stop)


def _save(
    sampler: Sampler, sweep: int, trace: Trace, checkpoints: Checkpoints | None, stop: int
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
                sampler.runtime.warn(f"The fit goes on after sweep {sweep}. {message}")
        checkpoints.restart_clock(time.monotonic() - started)
    if stop:
        raise Stopped(f"Stopped after sweep {sweep}. {message}" if checkpoints else "", stop)


class StopSignals:
    """A program's own handlers are left alone, and a second Ctrl-C acts at once."""

    def __init__(self) -> None:
        self.received = 0
        self._taken: list[signal.Signals] = []

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number, default in _DEFAULTS.items():
                if signal.getsignal(number) == default:
                    self._taken.append(number)
                    signal.signal(number, self._receive)

    def _receive(self, number: int, frame: Any) -> None:
        # Launchers and schedulers may send SIGTERM twice, and follow it with SIGKILL themselves.
        if self.received == number == signal.SIGINT:
            raise KeyboardInterrupt
        self.received = number

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for number in self._taken:
            signal.signal(number, _DEFAULTS[number])  # type: ignore[arg-type]
