"""Commands that measure each corpus at each k."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

import gpu_topics as gt
from benchmarks.tables import Row, corpus_name, print_table, recorded, results_option
from gpu_topics.corpus.documents import Documents


@dataclass(frozen=True)
class Case:
    path: Path
    k: int
    threads: int

    def documents(self) -> Documents:
        return _read(self.path)

    def heading(self) -> Row:
        return {"Corpus": corpus_name(self.path), "k": self.k}


@lru_cache(1)
def _read(path: Path) -> Documents:
    return gt.Corpus.read(path).documents()


def describe_numba() -> str:
    return f"Numba {version('numba')} ({os.environ.get('NUMBA_CPU_NAME', 'this processor')})"


def case_command(
    default_k: Sequence[int], describe: Callable[[], str]
) -> Callable[[Callable[..., Iterator[Row]]], click.Command]:
    """Make a command that prints what `describe` says, then a function's rows for each case."""

    def register(measure: Callable[..., Iterator[Row]]) -> click.Command:
        command = results_option(click.command(context_settings={"show_default": True})(measure))
        corpus = click.Path(exists=True, path_type=Path)
        command.params += [
            click.Argument(["corpora"], nargs=-1, required=True, type=corpus),
            click.Option(["-k", "ks"], multiple=True, default=default_k, type=click.IntRange(1)),
            click.Option(["--threads"], default=2, type=click.IntRange(1)),
        ]

        def run(
            corpora: list[Path], ks: list[int], threads: int, results: Path | None, **options: Any
        ) -> None:
            print(f"{describe()}, {threads} threads\n")
            cases = [Case(path, k, threads) for path in corpora for k in ks]
            rows = (case.heading() | row for case in cases for row in measure(case, **options))
            print_table(recorded(rows, results, measure.__name__))

        command.callback = run
        return command

    return register
