"""`gpu-topics apply`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import embedding, options
from gpu_topics.cli.printing import note
from gpu_topics.cli.table_output import check_output, send_table


@click.command()
@options.model_file
@options.source
@options.table_output
@options.columns
@options.document_columns
@embedding.for_new_text
@options.device
def apply(
    model_file: Path,
    source: Path,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    with_text: bool,
    with_labels: bool,
    embeddings: str | None,
    device: str,
    threads: int | None,
    **columns: Any,
) -> None:
    """Give topic shares to new documents, a row for each. Without -o, print them as CSV.

    The text is cleaned as the training text was. A row with no known word gets no shares, and its
    status says why. A row's fit, from 0 to 1, is how well the model explains its words.
    """
    from gpu_topics.analysis.tables import table_batches
    from gpu_topics.backend import select_backend
    from gpu_topics.corpus import Corpus
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file, source)
    select_backend(device, threads)  # a wrong device is reported before the text is read
    model = load(model_file, device, threads)
    model.check_embeddings(embeddings)
    corpus = Corpus.read(source, cleaning=model.cleaning, threads=threads, **columns)
    for line in corpus.receipt().source_lines():
        note(line)
    corpus = embedding.embedded(corpus, embeddings, device, threads)
    notes: list[str] = []
    batches = table_batches(
        model, "documents", new=corpus, with_text=with_text, with_labels=with_labels, notes=notes
    )
    note(f"The model knows {model.coverage(corpus):.1%} of the words, stop words aside.")
    send_table(batches, output, overwrite, as_json, model.access & corpus.access)
    for text in notes:
        note(text)
