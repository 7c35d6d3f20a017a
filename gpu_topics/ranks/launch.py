"""Telling whether this process is one of several that a launcher started."""

import os

from gpu_topics.errors import InputError
from gpu_topics.ranks.base import Ranks

# MPICH and Slurm's PMI-2, Open MPI, and Slurm's PMIx.
_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "PMIX_RANK SLURM_STEP_NUM_TASKS")


def launched_ranks() -> Ranks:
    """MPI is loaded only under a launcher, since that is slow and can fail."""
    size = _launched_size()
    if size < 2:
        return Ranks()
    try:
        from gpu_topics.ranks.mpi import MpiRanks
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"{size} MPI ranks were started, but mpi4py does not load ({error}). "
            "Install the mpi extra and an MPI library, or run without the launcher."
        ) from error
    ranks = MpiRanks()
    if ranks.size != size:
        raise InputError(
            f"{size} MPI ranks were started, but mpi4py finds {ranks.size}. "
            "Use the launcher of the MPI library that mpi4py loads."
        )
    return ranks


def _launched_size() -> int:
    for names in map(str.split, _SIZES):
        if all(os.environ.get(name, "").isdecimal() for name in names):
            return int(os.environ[names[-1]])
    return 1
