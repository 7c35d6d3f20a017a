"""`gpu-topics demo`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.fit import run_aloud
from gpu_topics.cli.printing import note
from gpu_topics.cli.topics import show_topics


@click.command()
@click.option("-k", "--topics", "k", default=20, show_default=True, help="The number of topics.")
@click.option("--sweeps", type=int, help="Passes over the corpus.  [default: 1000]")
@click.option("-o", "--output", type=options.PATH, help="Also save the model here.")
@options.overwrite
@options.seed
@options.device
@options.word_count(8)
@options.as_json
@options.quiet
def demo(
    k: int,
    sweeps: int | None,
    output: Path | None,
    overwrite: bool,
    seed: int,
    device: str,
    threads: int | None,
    words: int,
    as_json: bool,
    quiet: bool,
) -> None:
    """Find the topics of Python's own docstrings; needs no download."""
    from gpu_topics.demo import demo_corpus
    from gpu_topics.fitting import FitPlan

    plan = FitPlan.checked(k, "lda", seed, device, threads, output, overwrite, {"sweeps": sweeps})
    show_topics(run_aloud(plan, demo_corpus(), quiet), words, as_json)
    note("Now try your own text: gpu-topics fit FILE -k 30 -o my.topics")
