"""`gpu-topics prepare`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import embedding, options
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
@embedding.option(
    "Keep a vector for each row, for fits to use: a .npy file, or the name or folder of a "
    "sentence-transformers model."
)
@options.device
@options.as_json
def prepare(
    source: Path,
    output: Path | None,
    embeddings: str | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Tokenise text once, into a corpus file.

    INPUT is a file, a folder, or - for standard input. Any command takes the corpus file in place
    of the text. It holds the documents' full text and metadata.
    """
    from gpu_topics.corpus import Corpus
    from gpu_topics.corpus.file import KIND
    from gpu_topics.storage import check_replaceable

    output = output or options.named_after(source, ".corpus")
    if embeddings is None:
        corpus = Corpus.read(source, output=output, **reading)
    else:  # nothing is replaced until the vectors are there
        overwrite = reading.pop("overwrite")
        folder = check_replaceable(output, KIND, overwrite).parent
        corpus = Corpus.read(source, **reading)
        corpus = embedding.embedded(corpus, embeddings, device, reading["threads"], folder=folder)
        corpus.save(output, overwrite)
    receipt = corpus.receipt()
    if as_json:
        print_json(receipt.to_dict())
    else:
        print_lines(receipt.lines())
    note(f"Saved the corpus as {output}.")
