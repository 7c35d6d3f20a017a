"""`gpu-topics correlations`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_lines
from gpu_topics.cli.table_output import check_output, send_table

_PRINTED, _WORDS = 20, 4


@click.command()
@options.model_file
@options.chosen_topics
@click.option(
    "-n",
    "--pairs",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Give only the most correlated pairs.  [default: {_PRINTED}; all in a file or JSON]",
)
@options.table_output
def correlations(
    model_file: Path,
    topics: tuple[str, ...],
    pairs: int | None,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Show which topics occur in the same documents."""
    import numpy as np

    from gpu_topics.analysis.correlations import correlations_table
    from gpu_topics.labels import find_topics
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file)
    model = load(model_file)
    chosen, table = find_topics(topics, model.labels), correlations_table(model)
    if topics:
        table = table.filter(np.isin([table["topic"], table["other_topic"]], chosen).any(axis=0))
    if as_json or output:
        send_table([table[:pairs]], output, overwrite, as_json, model.access)
        return
    names = [each["label"] or " ".join(each["words"]) for each in model.topic_records(_WORDS)]
    rows = [["correlation", "topic", "", "other", ""]]
    for pair in table[: pairs or _PRINTED].to_pylist():
        value, one, other = pair["correlation"], pair["topic"], pair["other_topic"]
        shown = "-" if value is None else f"{value:z.2f}"
        rows.append([shown, str(one), names[one], str(other), names[other]])
    print_lines(aligned(rows, ">><><"))
    if model.k > 1:
        note(f"Shares sum to 1, so unrelated topics have about {-1 / (model.k - 1):.2f}.")
