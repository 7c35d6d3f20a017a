"""`gpu-topics similar`."""

from pathlib import Path

import click

from gpu_topics import defaults
from gpu_topics.cli import embedding, options
from gpu_topics.cli.docs import EXCERPT, document_lines
from gpu_topics.cli.printing import note, print_json, print_lines


@click.command()
@options.model_file
@click.option("--id", metavar="ID", help="The id of one of the model's documents.")
@click.option("--to", metavar="TEXT", help="A text of your own, in place of --id.")
@click.option(
    "-n",
    "--documents",
    "n",
    type=click.IntRange(min=1),
    metavar="N",
    default=defaults.SHOWN,
    help=f"Documents to show.  [default: {defaults.SHOWN}]",
)
@click.option(
    "--by",
    type=click.Choice(defaults.SIMILAR_BY),
    help="What to compare.  [default: embeddings, if both sides have them]",
)
@embedding.option("With --to: the model that embedded the documents, or a .npy file of one vector.")
@click.option("--full", is_flag=True, help="Print whole texts, as --json does.")
@options.as_json
def similar(
    model_file: Path,
    id: str | None,
    to: str | None,
    n: int,
    by: str | None,
    embeddings: str | None,
    full: bool,
    as_json: bool,
) -> None:
    """Show the documents nearest to a document or a text.

    Similarity is 1 for the same shares or the same embedding. Copies are shown once.
    """
    from gpu_topics.analysis.examples import passage
    from gpu_topics.analysis.similar import similar_documents
    from gpu_topics.models.base import load

    found = similar_documents(load(model_file, "cpu"), to, n, id, by, embeddings)
    note(" ".join([f"Compared by {found.by}.", *found.notes]))
    if as_json:
        print_json(found.records)
        return
    for record in found.records:
        text = record["text"] if full else passage(record["text"], (to or "").split(), EXCERPT)
        print_lines(
            document_lines(f"{record['similarity']:.3f}", record, found.columns[3:-1], text)
        )
