"""`gpu-topics distinctive`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import print_lines, topic_heading
from gpu_topics.cli.table_output import check_output, send_table


@click.command()
@options.model_file
@options.word_count()
@options.table_output
def distinctive(
    model_file: Path, words: int, output: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Show the words that set each topic apart.

    They are both frequent in the topic and exclusive to it (FREX).
    """
    from gpu_topics.analysis.distinctive import distinctive_table, distinctive_words
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file)
    model = load(model_file)
    if as_json or output:
        send_table([distinctive_table(model, words)], output, overwrite, as_json, model.access)
        return
    for topic, (label, own) in enumerate(
        zip(model.labels, distinctive_words(model, words), strict=True)
    ):
        listed = [model.vocabulary[word] for word in own] or ["(empty topic)"]
        print_lines(topic_heading({"topic": topic, "label": label, "words": listed}))
