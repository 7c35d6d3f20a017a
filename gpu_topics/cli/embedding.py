"""`--embeddings`, for the commands that read documents."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli.printing import fit_progress

if TYPE_CHECKING:
    from gpu_topics.cli.options import Decorator
    from gpu_topics.corpus import Corpus


def _checked(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    if given is not None:
        from gpu_topics.corpus.embedding import check_embeddings

        check_embeddings(given)
    return given


def option(text: str) -> Decorator:
    return click.option("--embeddings", metavar="FILE|MODEL", callback=_checked, help=text)


for_fitting = option(
    "Let embeddings guide the topics: a .npy file with a vector for each input row, or the name "
    'or folder of a sentence-transformers model. "none" ignores those of a corpus file.'
)
for_new_text = option(
    "If the model was fitted with embeddings: a .npy file with a vector for each input row, the "
    'name or folder of the same sentence model, or "none" to go by the words alone.'
)


def embedded(
    corpus: Corpus,
    given: str | None,
    device: str,
    threads: int | None,
    quiet: bool = False,
    folder: Path | None = None,
) -> Corpus:
    """`Corpus.with_embeddings`, with a progress bar."""
    if given is None:
        return corpus
    with fit_progress() as advance:
        aloud = None if quiet else advance
        return corpus.with_embeddings(given, device, threads=threads, folder=folder, advance=aloud)
