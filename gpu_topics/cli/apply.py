"""`gpu-topics apply`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import embedding, new_documents, options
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
    import pyarrow as pa

    from gpu_topics.analysis.tables import document_batches
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file, source)
    model = load(model_file, device, threads)
    corpus = new_documents.read_new(model, source, embeddings, device, threads, columns)
    new = model.new_text(corpus)
    new_documents.note_coverage(new.coverage())
    pa.set_cpu_count(threads or pa.cpu_count())  # which write the table
    notes: list[str] = []
    batches = document_batches(model, corpus, with_text, with_labels, notes, new)
    send_table(batches, output, overwrite, as_json, model.access & corpus.access)
    for text in notes:
        note(text)
