"""What the ranks of `test_mpi.py` run, and what it runs alone before and after them."""

import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_topics.backend.cuda.backend import CudaBackend
from gpu_topics.errors import DeviceError, Stopped
from gpu_topics.models.fit import FitPlan
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling.engine import join_chain
from gpu_topics.sampling.mpi.communicator import launched_communicator
from gpu_topics.sampling.runtime import Runtime
from tests.chains import COVARIATES, LENGTHS, SMALL_OPTIONS, corpus_of, corpus_with_columns

LONG = [2100, *LENGTHS * 30, 2300, *LENGTHS * 30]
STOPS = {"first": 5, "2": 12, "3": 14}  # in burn-in, and after one sample and after two


@dataclass(frozen=True)
class Case:
    kind: str
    lengths: list
    memory: int | None = None  # of each of several ranks
    emulated: bool = False
    min_pair_documents: int | None = None
    chains: int | None = None
    covariates: list | None = None
    k: int = 5


CASES = {kind: Case(kind, LONG) for kind in SMALL_OPTIONS} | {
    "search": Case("lda", LONG, chains=5),
    "covariates": Case("lda", LONG, covariates=COVARIATES),
    "large-k": Case("lda", LONG, k=600),
    "idle-ranks": Case("window", [25], min_pair_documents=1),
    "streamed-lda": Case("lda", LENGTHS * 60, 60_000),
    "streamed-window": Case("window", LENGTHS * 6, 85_000),
}
if shutil.which("g++"):
    CASES |= {f"gpu-{kind}": Case(kind, LENGTHS[:5], emulated=True) for kind in ("lda", "window")}


def fit(comm, case, path, stop=None):
    """As the command does it, but for the back end."""
    if comm.leads:
        options = {
            "sweeps": 16,
            "burn_in": 10,
            "lag": 2,
            "chains": case.chains,
            "covariates": case.covariates,
            **SMALL_OPTIONS[case.kind],
        }
        options.setdefault("min_pair_documents", case.min_pair_documents)
        plan = FitPlan.checked(
            k=case.k, model=case.kind, device="cpu", output=path, **options, resume=True, comm=comm
        )
        backend = plan.backend
    else:
        backend = comm.backend("cpu", None)
    if case.emulated:
        from tests.emulator import fake_cupy

        backend = CudaBackend(fake_cupy(), 0)
        backend.name = "cpu"  # where the model will look for its phrases
    said = []
    runtime = Runtime(
        comm=comm, memory_limit=case.memory if comm.size > 1 else None, tell=said.append
    )
    with suppress(Stopped):
        if not comm.leads:
            return join_chain(backend, runtime)
        replace(plan, backend=backend, runtime=runtime).run(
            (corpus_with_columns if case.covariates else corpus_of)(case.lengths),
            lambda sweep, _: signal.raise_signal(signal.SIGTERM) if sweep == stop else None,
        )
    assert ("shards stay" in "".join(said)) == (runtime.memory_limit is not None), said


def fail(*_):
    raise DeviceError("the card fell out")


def main(folder, stage):
    comm = launched_communicator()
    if stage == "failing" and comm.rank == 1:
        LdaSampler.keep_sample = fail
    with comm.together():
        for name, case in CASES.items():
            if stage != "last":
                fit(comm, case, folder / f"{name}-{stage}.topics")
            fit(comm, case, folder / f"{name}-relay.topics", STOPS.get(stage))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
