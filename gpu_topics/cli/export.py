"""`gpu-topics export`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.table_output import check_output, send_table


@click.command()
@options.model_file
@click.option(
    "--table",
    type=click.Choice(["documents", "topics", "words"], case_sensitive=False),
    default="documents",
    show_default=True,
    help="A row for each document, for each topic, or for each topic's top words.",
)
@options.table_output
@click.option(
    "-n",
    "--words",
    "n",
    type=click.IntRange(min=1),
    metavar="N",
    help="Words for each topic.  [default: 20 in the topics table, 100 in the words table]",
)
@options.document_columns
def export(
    model_file: Path,
    table: str,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    n: int | None,
    with_text: bool,
    with_labels: bool,
) -> None:
    """Write the table of documents, topics or words. Without -o, print it as CSV."""
    from gpu_topics.analysis.export import table_batches
    from gpu_topics.model import load

    check_output(output, overwrite, as_json, model_file)
    batches = table_batches(load(model_file), table, None, n, with_text, with_labels)
    send_table(batches, output, overwrite, as_json)
