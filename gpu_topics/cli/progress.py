"""Progress of a fit: a bar in a terminal, a line for each tenth in a log."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from gpu_topics.cli.printing import note

if TYPE_CHECKING:
    from gpu_topics.kinds.estimate import Progress

_BAR = "Sweep {n}/{total} |{bar}| {elapsed}<{remaining}{postfix}"


@contextmanager
def sweep_progress(sweeps: int) -> Iterator[Progress | None]:
    if not sweeps:
        yield None
    elif sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=sweeps, bar_format=_BAR, leave=False, delay=0.1, dynamic_ncols=True) as bar:

            def advance(sweep: int, likelihood: float | None) -> None:
                bar.set_postfix_str(_described(likelihood), refresh=False)
                bar.update(sweep - bar.n)

            yield advance
    else:

        def log(sweep: int, likelihood: float | None) -> None:
            if sweep * 10 // sweeps > (sweep - 1) * 10 // sweeps:
                with suppress(OSError):  # a closed log must not cost the fit
                    note(f"Sweep {sweep}/{sweeps}, {_described(likelihood)}".rstrip(", "))

        yield log


def _described(likelihood: float | None) -> str:
    return "" if likelihood is None else f"log likelihood {likelihood:.3f} a word"
