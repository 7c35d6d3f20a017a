"""`gpu-topics demo`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.fit import run_aloud
from gpu_topics.cli.printing import note
from gpu_topics.cli.report import announce
from gpu_topics.cli.topics import show_topics
from gpu_topics.models.registry import SWEEPS

_REPORT = Path("gpu-topics-demo.html")


@click.command()
@click.option("-k", "--topics", "k", default=20, show_default=True, help="The number of topics.")
@options.model_option(SWEEPS)
@click.option("-o", "--output", type=options.PATH, help="Also save the model here.")
@click.option("--report", type=options.PATH, help=f"The report.  [default: {_REPORT}]")
@options.overwrite
@options.seed
@options.device
@options.word_count(8)
@options.as_json
@options.quiet
def demo(
    report: Path | None, overwrite: bool, words: int, as_json: bool, quiet: bool, **settings: Any
) -> None:
    """Try it on Python's own docstrings, with no download.

    It fits a model, shows its topics and writes a report.
    """
    from gpu_topics.demo import demo_corpus
    from gpu_topics.models.fit import FitPlan
    from gpu_topics.report.writing import check_report_path

    plan = FitPlan.checked(overwrite=overwrite, **settings)
    report = report or (_REPORT if overwrite else options.unused(_REPORT))
    check_report_path(report, overwrite)
    with plan.claim():
        model = run_aloud(plan, demo_corpus(), quiet)
    show_topics(model, words, as_json)
    announce(model.report(report, title="Topics in Python’s docstrings", overwrite=overwrite))
    note("Now try your own text: gpu-topics fit FILE -k 30 -o my.topics")
