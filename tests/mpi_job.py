"""What the ranks of `test_mpi.py` run, and what it runs alone before and after them."""

import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_topics.backend.cuda.backend import CudaBackend
from gpu_topics.errors import DeviceError, Stopped
from gpu_topics.fitting.plan import FitPlan
from gpu_topics.ranks import launched_ranks
from gpu_topics.sampling.engine import join_chain
from gpu_topics.sampling.lda import LdaSampler
from gpu_topics.sampling.site import Site
from tests.chains import LENGTHS, MODELS, corpus_of

LONG = [2100, *LENGTHS * 30, 2300, *LENGTHS * 30]
STOPS = {"first": 5, "2": 12, "3": 14}  # in burn-in, and after one sample and after two


@dataclass(frozen=True)
class Case:
    kind: str
    lengths: list
    memory: int | None = None  # of each of several ranks
    emulated: bool = False


CASES = {kind: Case(kind, LONG) for kind in MODELS} | {
    "idle-ranks": Case("window", [25]),
    "streamed-lda": Case("lda", LENGTHS * 60, 60_000),
    "streamed-window": Case("window", LENGTHS * 6, 85_000),
}
if shutil.which("g++"):
    CASES |= {f"gpu-{kind}": Case(kind, LENGTHS[:5], emulated=True) for kind in ("lda", "window")}


def fit(ranks, case, path, stop=None):
    """As the command does it, but for the back end."""
    if ranks.leads:
        options = {"sweeps": 16, "burn_in": 10, "lag": 2, **MODELS[case.kind]}
        settings = 5, case.kind, 0, "cpu", None, path, False, options
        plan = FitPlan.checked(*settings, resume=True, ranks=ranks)
        backend = plan.backend
    else:
        backend = ranks.backend("cpu", None)
    if case.emulated:
        from tests.emulator import fake_cupy

        backend = CudaBackend(fake_cupy(), 0)
        backend.name = "cpu"  # where the model will look for its phrases
    said = []
    site = Site(ranks, case.memory if ranks.size > 1 else None, tell=said.append)
    with suppress(Stopped):
        if not ranks.leads:
            return join_chain(backend, site)
        replace(plan, backend=backend, site=site).run(
            corpus_of(case.lengths),
            lambda sweep, _: signal.raise_signal(signal.SIGTERM) if sweep == stop else None,
        )
    assert ("shards stay" in "".join(said)) == (site.memory is not None), said


def fail(*_):
    raise DeviceError("the card fell out")


def main(folder, stage):
    ranks = launched_ranks()
    if stage == "failing" and ranks.rank == 1:
        LdaSampler.keep_sample = fail
    with ranks.together():
        for name, case in CASES.items():
            if stage != "last":
                fit(ranks, case, folder / f"{name}-{stage}.topics")
            fit(ranks, case, folder / f"{name}-relay.topics", STOPS.get(stage))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
