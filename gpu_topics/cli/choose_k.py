"""`gpu-topics choose-k`."""

from __future__ import annotations

import json
import math
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics import defaults
from gpu_topics.cli import embedding, options
from gpu_topics.cli.fit import tell_start
from gpu_topics.cli.help_sections import SectionedCommand
from gpu_topics.cli.printing import aligned, fit_progress, note, print_json, print_lines
from gpu_topics.cli.table_output import check_output, send_table

if TYPE_CHECKING:
    from gpu_topics.analysis.choose_k import KChoice
    from gpu_topics.models.fit import FitPlan


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not whole numbers joined by commas.") from None


@click.command("choose-k", cls=SectionedCommand)
@options.source
@click.option(
    "-k",
    "--topics",
    "k",
    type=_whole_numbers,
    metavar="K,K...",
    default=",".join(map(str, defaults.COMPARED_K)),
    show_default=True,
    help="The numbers of topics to compare.",
)
@click.option(
    "--seeds",
    type=int,
    help=f"Fits for each k.  [default: 1; {defaults.COMPARED_SEEDS} if each is one chain]",
)
@click.option(
    "--held-out",
    default=defaults.HELD_OUT,
    show_default=True,
    help="The share of documents to score.",
)
@click.option(
    "--plot",
    type=options.PATH,
    help="The SVG file to draw.  [default: a new file, INPUT's name with .choose-k.svg]",
)
@options.table_output
@options.columns
@options.cleaning
@options.model
@embedding.for_fitting
@options.seed
@options.device
@options.quiet
def choose_k(
    source: Path,
    plot: Path | None,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Compare numbers of topics, and recommend one.

    Each k gets a fit, and all are scored on the same held-out documents.
    """
    from gpu_topics.analysis.choose_k import Comparison
    from gpu_topics.analysis.k_plot import check_plot_path
    from gpu_topics.corpus import Corpus
    from gpu_topics.corpus.inputs import READING_OPTIONS, take

    reading = take(settings, READING_OPTIONS)
    comparison = Comparison.checked(**settings)
    if output and output.suffix.lower() == ".svg" and not plot:
        plot, output = output, None
    check_output(output, overwrite, False, source)
    check_plot_path(plot or _new_plot_path(source), overwrite)
    corpus = Corpus.read(source, threads=settings["threads"], **reading)
    running = settings["device"], settings["threads"]
    corpus = embedding.embedded(corpus, settings["embeddings"], *running, quiet, Path())
    numbers, fits = count(1), sum(map(len, comparison.plans))

    @contextmanager
    def watcher(plan: FitPlan) -> Iterator[FitPlan]:
        started, number = time.perf_counter(), next(numbers)
        with fit_progress(log=False) as advance:
            yield plan.with_runtime(advance=advance)
        seconds = time.perf_counter() - started
        note(f"Fit {number} of {fits}: k = {plan.k}, seed {plan.seed}, {seconds:.1f} s")

    if quiet:
        choice = comparison.run(corpus)
    else:
        tell_start(comparison.plans[0][0], corpus)
        choice = comparison.run(corpus, watcher)
    _show(choice, as_json)
    plot = plot or _new_plot_path(source)
    choice.plot(plot, overwrite)
    note(f"Drew {plot}.")
    if output:
        send_table([choice.table], output, overwrite, False, corpus.access)


def _new_plot_path(source: Path) -> Path:
    return options.unused(options.named_after(source, ".choose-k.svg"))


def _show(choice: KChoice, as_json: bool) -> None:
    if as_json:
        tables = {
            name: json.loads(getattr(choice, name).to_json(orient="records", double_precision=15))
            for name in ("table", "runs")
        }
        print_json(vars(choice) | tables)
    else:
        note()
        print_lines([*_table(choice), "", *textwrap.wrap(choice.reason, 100)])
    baseline = choice.unigram_perplexity
    note(
        f"Fitted on {choice.training_documents:,} documents, with {choice.held_out_documents:,} "
        + (f"held out (unigram perplexity {baseline:,.1f})." if baseline else "held out.")
    )
    if len(choice.runs) > len(choice.table):
        note("Figures are means over seeds, with standard deviations in brackets.")
    for text in choice.notes:
        note(f"Note: {text}")


def _table(choice: KChoice) -> list[str]:
    from gpu_topics.analysis.k_recommendation import MEASURES

    def cell(mean: float, deviation: float, style: str) -> str:
        spread = "" if math.isnan(deviation) else f" ({deviation:{style}})"
        return "-" if math.isnan(mean) else f"{mean:{style}}{spread}"

    rows = [["k", *MEASURES, ""]]
    for row in choice.table.to_dict("records"):
        cells = [cell(row[name], row[f"{name}_sd"], style) for name, style in MEASURES.items()]
        rows.append([str(row["k"]), *cells, "<- recommended" if row["k"] == choice.k else ""])
    return aligned(rows, ">>>>><")
