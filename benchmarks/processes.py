"""Work done in a process of its own, for its time and peak memory. Linux only."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

WATCH_SECONDS = 0.01

Result = TypeVar("Result")


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def run_python(*arguments: object, **environment: str) -> Usage:
    return run_process([sys.executable, *map(str, arguments)], environment=environment)


def run_process(
    command: Sequence[str],
    watch: Callable[[int], None] | None = None,
    environment: Mapping[str, str] | None = None,
) -> Usage:
    """The peak is at least the caller's own, so the caller should import no arrays.

    `watch` is called with the process's id, again and again while it runs.
    """
    settings = {**os.environ, **(environment or {})}
    with tempfile.TemporaryFile("w+") as file:
        start = time.perf_counter()
        with subprocess.Popen(command, env=settings, stdout=file, stderr=file) as process:
            while not (ended := os.wait4(process.pid, os.WNOHANG if watch else 0))[0]:
                assert watch is not None
                watch(process.pid)
                time.sleep(WATCH_SECONDS)
        seconds = time.perf_counter() - start
        file.seek(0)
        output = file.read()
    _, status, used = ended
    if status:
        raise click.ClickException(f"{' '.join(command)} failed:\n{output}")
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, output)


def private_bytes(process: int) -> int:
    """Its memory now, without mapped files, whose pages the system can take back."""
    with suppress(OSError):
        if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text()):
            return int(found[1]) * 1024
    return 0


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
