"""Where a chain runs. None of this changes its result."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.sampling.mpi.communicator import Communicator

Tell = Callable[[str], None]
# What is counted, such as "Sweep"; how many are done, of how many; and the log likelihood, if any.
Advance = Callable[[str, int, int, float | None], None]


def memory_in_bytes(gigabytes: Any) -> int | None:
    if gigabytes is None:
        return None
    if not (isinstance(gigabytes, Real) and 0 < float(gigabytes) <= 1e9):
        raise InputError(f"memory must be a number of gigabytes above 0, not {gigabytes!r}.")
    return max(1, int(1e9 * float(gigabytes)))


def keep_quiet(*_: object) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Runtime:
    comm: Communicator = field(default_factory=Communicator)
    memory_limit: int | None = None  # a rank's, in bytes of the device; by default, those free
    folder: Path | None = None  # for what does not fit in RAM; by default, the temporary folder
    tell: Tell = keep_quiet
    advance: Advance = keep_quiet
    warn: Tell = warnings.warn
