"""`gpu-topics prepare`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note, print_json, print_lines


@click.command()
@options.source
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    help="The corpus file to write.  [default: INPUT's name with .corpus, in this folder]",
)
@options.overwrite
@options.columns
@options.cleaning
@options.threads
@options.as_json
def prepare(source: Path, output: Path | None, as_json: bool, **reading: Any) -> None:
    """Tokenise once, into a corpus file that any command takes as its input.

    INPUT is a file, a folder, or - for standard input. The corpus file holds the documents' full
    text and metadata.
    """
    from gpu_topics.corpus import Corpus

    output = output or options.named_after(source, ".corpus")
    receipt = Corpus.read(source, output=output, **reading).receipt()
    if as_json:
        print_json(receipt.to_dict())
    else:
        print_lines(receipt.lines())
    note(f"Saved the corpus as {output}.")
