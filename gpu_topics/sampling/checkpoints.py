"""A fit's checkpoint file: when it is written, and which fit may go on from it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpu_topics import defaults
from gpu_topics.errors import InputError
from gpu_topics.sampling.mpi.communicator import launcher_kills_at_once
from gpu_topics.sampling.schedule import MAX_SWEEPS
from gpu_topics.storage import Container, read_container, write_container
from gpu_topics.storage.access import UNLIMITED, Access
from gpu_topics.storage.atomic import remove_unfinished

KIND = "checkpoint"
VERSION = 1
# By default, the fit runs this many times as long as the last checkpoint took before the next.
PATIENCE = 100
# Where a signal leaves no time to write one, a recent checkpoint must be on the disk already.
WARY_PATIENCE, WARY_SECONDS = 20, 1

Trace = list[tuple[int, float]]


def checkpoint_path(model_path: Path) -> Path:
    return model_path.with_name(f"{model_path.name}.{KIND}")


@dataclass(frozen=True)
class Saved:
    file: Container
    sweep: int
    trace: Trace


class Checkpoints:
    """`identity` names all that the result depends on, in plain values."""

    def __init__(
        self,
        path: Path,
        identity: Mapping[str, Any],
        device: str,
        seconds: float | None,
        access: Access = UNLIMITED,
    ) -> None:
        self.path, self.identity, self.seconds, self.access = path, identity, seconds, access
        self.device = device.partition(":")[0]
        self.saved: Saved | None = None
        self.restart_clock()

    def load(self) -> Saved:
        file = read_container(self.path, KIND, VERSION)
        with file.reading("its header"):
            header = file.header
            if found := differences(header["identity"], self.identity):
                raise InputError(
                    f"{self.path} belongs to another fit: {'; '.join(found)}. Give the same data "
                    "and settings, or start again with --overwrite in place of --resume."
                )
            sweep, trace = header["sweep"], file.array("trace", np.float64, (None, 2))
            sound = isinstance(sweep, int) and 1 <= sweep <= MAX_SWEEPS
            sound &= isinstance(header["device"], str) and bool(np.isfinite(trace).all())
            file.require(sound, "its sweep, trace or device is impossible")
        self.saved = Saved(file, sweep, [(int(at), value) for at, value in trace.tolist()])
        return self.saved

    def restart_clock(self, spent: float = 0) -> None:
        usual = max(defaults.CHECKPOINT_SECONDS, PATIENCE * spent)
        wait = usual if self.seconds is None else self.seconds
        if launcher_kills_at_once():
            wait = min(wait, max(WARY_SECONDS, WARY_PATIENCE * spent)) if spent else 0
        self._next = time.monotonic() + wait

    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    def write(self, sweep: int, trace: Trace, state: Mapping[str, Any]) -> None:
        header = {"identity": self.identity, "device": self.device, "sweep": sweep}
        arrays = {"trace": np.array(trace, np.float64).reshape(-1, 2), **state}
        remove_unfinished(self.path)
        write_container(self.path, KIND, VERSION, header, arrays, True, self.access)

    def remove(self) -> None:
        self.saved = None  # Windows removes no file that is mapped
        remove_unfinished(self.path)
        self.path.unlink(missing_ok=True)


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Of two identities, in words. Another kind of model has other settings too, unmentioned."""
    names = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    return [
        _difference(name, old.get(name), new.get(name))
        for name in (["model"] if "model" in names else names)
    ]


def _difference(name: str, old: Any, new: Any) -> str:
    name = name.replace("_", "-")
    if any(len(str(value)) > 30 for value in (old, new)):
        return f"not the same {name}"
    old, new = ("not given" if value is None else value for value in (old, new))
    return f"{name} was {old}, and is now {new}"
