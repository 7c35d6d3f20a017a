"""Work done in a process of its own, for its time and peak memory. Linux only."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

Result = TypeVar("Result")


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int
    output: str


def run_python(*arguments: object, **environment: str) -> Usage:
    """The peak is at least the caller's own, so the caller should import no arrays."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as file:
        start = time.perf_counter()
        with subprocess.Popen(
            command, env=os.environ | environment, stdout=file, stderr=file
        ) as process:
            _, status, resources = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        file.seek(0)
        output = file.read()
    if status:
        raise click.ClickException(f"{' '.join(command)} failed:\n{output}")
    return Usage(seconds, resources.ru_maxrss * 1024, output)


def peak_bytes(process: int | str = "self") -> int:
    """A running process's peak, which unlike `ru_maxrss` leaves out its parent's."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def apart(seconds: float | None, function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function in a new interpreter. Raises TimeoutError or ChildProcessError."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(sender, function, arguments))
    process.start()
    sender.close()
    try:
        if not receiver.poll(seconds):
            raise TimeoutError(f"stopped after {seconds:.0f} s")
        return receiver.recv()
    except EOFError:
        raise ChildProcessError("its process failed") from None
    finally:
        assert process.pid is not None
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()


def _answer(sender: Any, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    os.setsid()  # So that stopping it also stops a JVM or workers that it started.
    sender.send(function(*arguments))
