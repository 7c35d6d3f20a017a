"""`gpu-topics demo`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.fit import run_aloud
from gpu_topics.cli.printing import note
from gpu_topics.cli.report import announce
from gpu_topics.cli.topics import show_topics

_REPORT = Path("gpu-topics-demo.html")


@click.command()
@click.option("-k", "--topics", "k", default=20, show_default=True, help="The number of topics.")
@click.option("--sweeps", type=int, help="Passes over the corpus.  [default: 1000]")
@click.option("-o", "--output", type=options.PATH, help="Also save the model here.")
@click.option("--report", type=options.PATH, help=f"The report.  [default: {_REPORT}]")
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
    report: Path | None,
    overwrite: bool,
    seed: int,
    device: str,
    threads: int | None,
    words: int,
    as_json: bool,
    quiet: bool,
) -> None:
    """Find the topics of Python's own docstrings and write a report; needs no download."""
    from gpu_topics.demo import demo_corpus
    from gpu_topics.fitting.plan import FitPlan
    from gpu_topics.report.writing import check_report_path

    plan = FitPlan.checked(k, "lda", seed, device, threads, output, overwrite, {"sweeps": sweeps})
    report = report or (_REPORT if overwrite else options.unused(_REPORT))
    check_report_path(report, overwrite)
    model = run_aloud(plan, demo_corpus(), quiet)
    show_topics(model, words, as_json)
    announce(model.report(report, title="Topics in Python’s docstrings", overwrite=overwrite))
    note("Now try your own text: gpu-topics fit FILE -k 30 -o my.topics")
