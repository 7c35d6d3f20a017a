"""`gpu-topics compare`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_lines
from gpu_topics.cli.table_output import check_output, send_table


@click.command()
@options.model_file
@click.argument("other_file", metavar="OTHER", type=options.PATH)
@options.word_count()
@options.table_output
def compare(
    model_file: Path,
    other_file: Path,
    words: int,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Pair two models' topics by their top words.

    Words in only one topic of a pair are marked: - for MODEL's, and + for OTHER's.
    """
    from gpu_topics.analysis.compare import compare_topics
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file, other_file)
    model, other = load(model_file), load(other_file)
    table = compare_topics(model, other, words)
    if as_json or output:
        send_table([table], output, overwrite, as_json, model.access & other.access)
    else:
        rows = [["topic", "other", "overlap", "words"]]
        for pair in table.to_pylist():
            shared = pair["shared_words"]
            own = [f"-{word}" for word in pair["words"] if word not in shared]
            own += [f"+{word}" for word in pair["other_words"] if word not in shared]
            labels = dict.fromkeys(
                f"[{pair[name]}]" for name in ("label", "other_label") if pair[name]
            )
            numbers = ("-" if pair[n] is None else str(pair[n]) for n in ("topic", "other_topic"))
            rows.append([*numbers, f"{pair['overlap']:.2f}", " ".join([*labels, *shared, *own])])
        print_lines(aligned(rows, ">>><"))
    mean = sum(table["overlap"].to_pylist()) / max(model.k, other.k)
    note(f"Mean overlap {mean:.2f} (of the top {words} words of paired topics).")
