"""`gpu-topics wording`."""

from itertools import groupby
from pathlib import Path

import click

from gpu_topics import defaults
from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_lines, topic_heading, wrapped
from gpu_topics.cli.table_output import check_output, send_table

_CLEAR = 4  # among thousands of words, a smaller z is often chance


@click.command()
@options.model_file
@click.option("-t", "--topic", required=True, metavar="TOPIC", help="A topic's number or label.")
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="A column; for dates, add a period such as :year. May be repeated.",
)
@click.option(
    "-n",
    "--words",
    type=click.IntRange(min=1),
    metavar="N",
    default=defaults.SHOWN,
    help=f"Words to show for each group.  [default: {defaults.SHOWN}]",
)
@options.date_order
@options.table_output
def wording(
    model_file: Path,
    topic: str,
    by: tuple[str, ...],
    words: int,
    date_order: str | None,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Show the words that each group favours within a topic."""
    from gpu_topics.analysis.wording import topic_wording
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file)
    model = load(model_file)
    found = topic_wording(model, topic, by, words, date_order)
    if as_json or output:
        send_table([found.table], output, overwrite, as_json, model.access)
    else:
        print_lines(topic_heading(model.topic_records(8)[found.topic]))
        keys, lists = [], []
        for key, rows in groupby(found.table.to_pylist(), lambda r: [*r.values()][: found.keys]):
            keys.append([*key, "|"])
            lists.append([row["word"] + "*" * (row["z"] >= _CLEAR) for row in rows])
        for start, terms in zip(aligned(keys, "<" * (found.keys + 1)), lists, strict=True):
            print_lines(wrapped(f"  {start[:-1]}", terms, " "))
        note(f"A * marks a z of {_CLEAR} or more. The other words may be chance.")
    for text in found.notes:
        note(f"Note: {text}")
