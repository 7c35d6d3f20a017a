"""Reads new documents for a model, and has `--new` for the commands where they are optional."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics.cli import embedding, options
from gpu_topics.cli.printing import note
from gpu_topics.cli.table_output import check_output

if TYPE_CHECKING:
    from gpu_topics.corpus import Corpus
    from gpu_topics.models.base import Model
    from gpu_topics.storage.access import Access

_new = click.option(
    "--new",
    type=options.PATH,
    metavar="INPUT",
    help="Describe these documents, not the training ones. The options below are for them.",
)


def option(command: Callable[..., Any]) -> Callable[..., Any]:
    return _new(options.columns(embedding.for_new_text(options.device(command))))


def opened(
    model_file: Path,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    new: Path | None,
    embeddings: str | None,
    device: str,
    threads: int | None,
    **columns: Any,
) -> tuple[Model, Corpus | None, Access]:
    """The model, the new documents if any, and who may read what is made from both."""
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file, *filter(None, [new]))
    model = load(model_file, device, threads)
    if new is None:
        for name, value in (columns | {"embeddings": embeddings}).items():
            if value:
                flag = "--" + name.replace("_", "-")
                raise click.UsageError(f"{flag} says how to read new documents, so give --new too.")
        return model, None, model.access
    corpus = read_new(model, new, embeddings, device, threads, columns)
    note_coverage(model.coverage(corpus))
    return model, corpus, model.access & corpus.access


def note_coverage(share: float) -> None:
    note(f"The model knows {share:.1%} of the words, stop words aside.")


def read_new(
    model: Model,
    source: Path,
    embeddings: str | None,
    device: str,
    threads: int | None,
    columns: dict[str, Any],
    quiet: bool = False,
    to_learn: bool = False,
) -> Corpus:
    """Cleaned as the model's text was. A wrong option is reported before the text is read."""
    from gpu_topics.backend import select_backend
    from gpu_topics.corpus import Corpus

    select_backend(device, threads)
    model.check_embeddings(embeddings)
    corpus = Corpus.read(source, cleaning=model.new_cleaning(to_learn), threads=threads, **columns)
    for line in () if quiet else corpus.receipt().source_lines():
        note(line)
    return embedding.embedded(corpus, embeddings, device, threads, quiet)
