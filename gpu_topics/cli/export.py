"""`gpu-topics export`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics import defaults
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
    help="Words for each topic.  [default: {topics} in the topics table, {words} in the words "
    "table]".format_map(defaults.EXPORTED_WORDS),
)
@options.document_columns
def export(
    model_file: Path, output: Path | None, overwrite: bool, as_json: bool, **table: Any
) -> None:
    """Write the table of documents, topics or words. Without -o, print it as CSV."""
    from gpu_topics.analysis.tables import table_batches
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file)
    model = load(model_file)
    send_table(table_batches(model, **table), output, overwrite, as_json, model.access)
