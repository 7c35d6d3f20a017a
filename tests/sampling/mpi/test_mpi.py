"""Real ranks on this machine. Each job does many fits, since ranks are slow to start."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gpu_topics.errors import InputError
from gpu_topics.sampling.mpi.communicator import launched_communicator
from tests.chains import SMALL_OPTIONS, file_contents
from tests.commands import run
from tests.sampling.mpi import job as mpi_job
from tests.sampling.mpi import slow_sweeps
from tests.themes import write_stories

ROOT = Path(__file__).parents[3]
MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([f"{sys.prefix}/bin", os.defpath]))
COMMAND = "fit s.csv -k 3 --device cpu"
needs_mpi = pytest.mark.skipif(MPIEXEC is None, reason="needs the mpich wheel of the dev extra")
OPEN_MPI = os.environ.get("GPU_TOPICS_TEST_OPEN_MPI", "")
needs_open_mpi = pytest.mark.skipif(
    not OPEN_MPI, reason="needs GPU_TOPICS_TEST_OPEN_MPI, the folder where Open MPI is installed"
)
each_library = pytest.mark.parametrize(
    "library",
    [pytest.param("MPICH", marks=needs_mpi), pytest.param("Open MPI", marks=needs_open_mpi)],
)
# Left to itself, either library would look for a network.
LAUNCHERS = {
    "MPICH": (
        [MPIEXEC, "-hosts", "localhost"],
        {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo", "UCX_TLS": "self,sm"},
    ),
    "Open MPI": (
        [f"{OPEN_MPI}/bin/mpiexec", "--allow-run-as-root", "--oversubscribe", "-H", "localhost:3"],
        {
            "MPI4PY_LIBMPI": f"{OPEN_MPI}/lib/libmpi.so",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,sm",
        },
    ),
}


def launch(ranks, arguments, folder, library="MPICH"):
    launcher, settings = LAUNCHERS[library]
    return subprocess.Popen(
        [*launcher, "-n", str(ranks), sys.executable, "-m", *arguments.split()],
        cwd=folder,
        env=os.environ | settings | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(job):
    try:
        output, errors = job.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        job.kill()
        raise
    return job.returncode, output, errors


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Fits that go from 1 rank to 2, to 3, and back to 1, and others that stay with one number."""
    folder = tmp_path_factory.mktemp("ranks")
    mpi_job.main(folder, "first")
    for ranks in 2, 3:
        status, _, errors = finish(
            launch(ranks, f"tests.sampling.mpi.job {folder} {ranks}", folder)
        )
        assert status == 0, errors
    mpi_job.main(folder, "last")
    return folder


@needs_mpi
@pytest.mark.parametrize("case", mpi_job.CASES)
def test_any_number_of_ranks_gives_one_model_and_shares_checkpoints(fitted, case):
    alone = file_contents(fitted / f"{case}-first.topics")
    for name in "2", "3", "relay":
        assert file_contents(fitted / f"{case}-{name}.topics") == alone


def test_every_sampled_model_is_among_the_cases():
    assert set(SMALL_OPTIONS) <= {case.kind for case in mpi_job.CASES.values()}


@needs_mpi
def test_the_command_speaks_once_stops_on_a_signal_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stories("s.csv")
    command = f"{COMMAND} --sweeps 300 -o"
    alone = run(f"{command} whole.topics")
    job = launch(2, f"gpu_topics {command} m.topics --checkpoint-every 0", tmp_path)
    said = ""
    while "Sweep 30/" not in said and job.poll() is None:
        said += job.stderr.readline()
    job.send_signal(signal.SIGTERM)
    status, _, errors = finish(job)
    assert status != 0 and errors.count("Stopped after sweep") == 1, said + errors
    status, output, errors = finish(launch(2, f"gpu_topics {command} m.topics --resume", tmp_path))
    assert (status, output) == (0, alone.stdout), errors
    assert errors.count("Resuming after") == errors.count("MPI: 2 ranks") == 1
    assert file_contents("m.topics") == file_contents("whole.topics")


@each_library
def test_a_signal_in_a_slow_sweep_leaves_a_checkpoint(tmp_path, monkeypatch, library):
    monkeypatch.chdir(tmp_path)
    write_stories("s.csv")
    command = f"{COMMAND} --sweeps 9 -o"
    run(f"{command} whole.topics")
    job = launch(2, f"tests.sampling.mpi.slow_sweeps {command} m.topics", tmp_path, library)
    while not Path(slow_sweeps.MARK).exists() and job.poll() is None:
        time.sleep(0.01)
    job.send_signal(signal.SIGTERM)
    status, _, errors = finish(job)
    assert status != 0 and not Path("m.topics").exists(), errors
    status, _, errors = finish(
        launch(2, f"gpu_topics {command} m.topics --resume", tmp_path, library)
    )
    assert status == 0, errors
    # MPICH waits for the sweep to end. Open MPI kills the ranks in it.
    assert f"Resuming after sweep {slow_sweeps.SLOW - (library == 'Open MPI')} " in errors
    assert file_contents("m.topics") == file_contents("whole.topics")


@each_library
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"gpu_topics {COMMAND}", "Error in rank 0 of 2, on "),
        ("tests.sampling.mpi.job . failing", "Error in rank 1 of 2, on "),
    ],
)
def test_a_failing_rank_ends_the_job_and_says_why(tmp_path, arguments, message, library):
    status, _, errors = finish(launch(2, arguments, tmp_path, library))
    assert status != 0 and message in errors and "Traceback" not in errors
    assert "s.csv" in errors or "the card fell out" in errors


def test_ranks_without_mpi4py_do_not_each_fit_alone(monkeypatch):
    assert launched_communicator().size == 1
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "4")
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(InputError, match="4 MPI ranks.*mpi extra"):
        launched_communicator()
