"""`gpu-topics phrases`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note, print_lines
from gpu_topics.cli.table_output import check_output, send_table
from gpu_topics.defaults import MAX_LENGTH, MIN_COUNT

_SHOWN = 30
_MONTH_OR_NUMBER = r"(\d+|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}|[ap]m)"
_LIKE_A_DATE = rf"^(\d+ {_MONTH_OR_NUMBER}|{_MONTH_OR_NUMBER} \d+)( \d+)?$"


@click.command(context_settings={"show_default": True})
@options.source
@click.option("--min-count", default=MIN_COUNT, help="The fewest occurrences of a phrase.")
@click.option("--max-length", default=MAX_LENGTH, help="The most words in a phrase.")
@click.option("--drop-punctuation", is_flag=True, help="Remove punctuation and numbers first.")
@click.option("--fragments", is_flag=True, help="Also list mere pieces of longer phrases.")
@click.option("--stop-edges", is_flag=True, help="Also list those with a stop word at an end.")
@click.option("--find", metavar="PHRASE", help="List this phrase's occurrences, in context.")
@click.option(
    "-n",
    "--rows",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Rows to list.  [default: {_SHOWN}; all for a file or JSON]",
)
@options.table_output
@options.columns
@options.stop_lists
@options.device
@options.quiet
def phrases(
    source: Path,
    min_count: int,
    max_length: int,
    drop_punctuation: bool,
    fragments: bool,
    stop_edges: bool,
    find: str | None,
    rows: int | None,
    output: Path | None,
    overwrite: bool,
    device: str,
    threads: int | None,
    as_json: bool,
    quiet: bool,
    **reading: Any,
) -> None:
    """List the frequent phrases of a file or folder.

    The most significant come first.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    from gpu_topics.backend import select_backend
    from gpu_topics.corpus import Corpus
    from gpu_topics.phrases.graph import check_limits, mine_phrases

    check_limits(min_count, max_length)
    backend = select_backend(device, threads)
    check_output(output, overwrite, as_json, source)
    corpus = Corpus.read(source, threads=threads, **reading)
    if not quiet:
        for line in corpus.receipt().source_lines():
            note(line)
        note(f"Device: {backend.name}, {backend.description}; {backend.reason}")
    graph = mine_phrases(
        corpus,
        min_count,
        max_length,
        drop_punctuation=drop_punctuation,
        device=device,
        threads=threads,
    )
    limit = rows or (None if output or as_json else _SHOWN)
    if find is None:
        table = graph.arrow_table(limit, fragments=fragments, stop_edges=stop_edges)
    else:
        table = pa.Table.from_pandas(graph.contexts(find, limit))
    if output or as_json:
        send_table([table], output, overwrite, as_json, corpus.access)
        if output and output.suffix.lower() in (".csv", ".tsv"):
            dates = table["phrase"].filter(pc.match_substring_regex(table["phrase"], _LIKE_A_DATE))
            if len(dates):
                note(f'Note: Excel may read "{dates[0]}" as a date or time. For it, write .xlsx.')
    elif len(table):
        print_lines((_phrase_lines if find is None else _context_lines)(table.to_pylist()))
    if not len(table):
        note("No phrase was found. Lower --min-count, or add --fragments and --stop-edges.")
    elif not quiet:
        note(f"Listed {len(table):,} rows; {len(graph):,} sequences are frequent.")


def _phrase_lines(records: list[dict[str, Any]]) -> Iterator[str]:
    yield "     count  documents  significance  phrase"
    for row in records:
        figures = f"{row['count']:>10,}{row['documents']:>11,}{row['significance']:>z14.1f}"
        yield f"{figures}  {row['phrase']}{' ...' * row['cut_off']}"


def _context_lines(records: list[dict[str, Any]]) -> Iterator[str]:
    for row in records:
        yield f"{row['id']}: {row['before']} [{row['phrase']}] {row['after']}"
