"""`gpu-topics pairs`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_lines, topic_heading
from gpu_topics.cli.table_output import check_output, send_table
from gpu_topics.errors import InputError


@click.command()
@options.model_file
@options.chosen_topics
@click.option("--after", metavar="WORD", help="Show each topic's words after this context word.")
@options.word_count()
@options.table_output
def pairs(
    model_file: Path,
    topics: tuple[str, ...],
    after: str | None,
    words: int,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Show a bigram or window model's topics as word pairs."""
    import pyarrow as pa

    from gpu_topics.labels import find_topics
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file)
    model: Any = load(model_file)
    if not hasattr(model, "pairs"):
        raise InputError(
            f"{model_file} is a model of the kind {model.kind}, which has no word pairs. "
            "Fit one with --model bigram or --model window."
        )
    chosen = find_topics(topics, model.labels)
    table = model.pairs(words, after)
    table = table[table["topic"].isin(chosen)]
    if as_json or output:
        batches = [pa.Table.from_pandas(table, preserve_index=False)]
        send_table(batches, output, overwrite, as_json, model.access)
        return
    records = model.topic_records(8)
    for topic, rows in table.groupby("topic"):
        cells = [
            [f"{row.probability:.2%}", f"{row.context} {row.word}"] for row in rows.itertuples()
        ]
        lines = ("  " + line for line in aligned(cells, "><"))
        print_lines([*topic_heading(records[topic]), *lines, ""])
    if table.empty:
        note("These topics have no pair in enough documents. See --min-pair-documents of fit.")
    if len(model.lag_shares) > 1:
        note("Share of each lag, nearest first: " + " ".join(f"{s:.0%}" for s in model.lag_shares))
