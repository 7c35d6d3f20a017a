"""`gpu-topics fit`."""

from __future__ import annotations

import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note
from gpu_topics.cli.progress import sweep_progress
from gpu_topics.cli.topics import show_topics
from gpu_topics.kinds import all_options

if TYPE_CHECKING:
    from gpu_topics.corpus import Corpus
    from gpu_topics.fitting.plan import FitPlan
    from gpu_topics.model import Model


@click.command()
@options.source
@click.option("-k", "--topics", "k", type=int, required=True, help="The number of topics.")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    help="The model file to write.  [default: INPUT's name with .topics, in this folder]",
)
@options.overwrite
@options.columns
@options.cleaning
@options.model
@options.seed_words
@options.seed
@options.device
@click.option(
    "--memory",
    type=float,
    metavar="GB",
    help="The most of the device's memory to use.  [default: what is free]",
)
@click.option(
    "--checkpoint-every",
    type=float,
    metavar="SECONDS",
    help="Time between checkpoints.  [default: 60, or more if they are slow to write]",
)
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint of this output.")
@options.word_count()
@options.as_json
@options.quiet
def fit(
    source: Path,
    k: int,
    output: Path | None,
    overwrite: bool,
    model: str,
    seed: int,
    device: str,
    threads: int | None,
    memory: float | None,
    checkpoint_every: float | None,
    resume: bool,
    words: int,
    as_json: bool,
    quiet: bool,
    **rest: Any,
) -> None:
    """Fit a model to a file or folder, save it and show its topics.

    The documents are saved in a corpus file beside the model. The model file itself holds no
    document text or metadata. Under mpiexec, the ranks share one fit.
    """
    from gpu_topics.corpus import Corpus
    from gpu_topics.fitting.plan import FitPlan, assist
    from gpu_topics.ranks import launched_ranks

    output = output or options.named_after(source, ".topics")
    model_options = {option.name: rest.pop(option.name) for option in all_options()}
    model_options["seed_words"] = rest.pop("seed_words")
    ranks = launched_ranks()
    with ranks.together():
        if not ranks.leads:
            return assist(ranks, device, threads, output, memory)
        settings = k, model, seed, device, threads, output, overwrite, model_options
        plan = FitPlan.checked(*settings, checkpoint_every, resume, memory, ranks)
        fitted = run_aloud(plan, Corpus.read(source, threads=threads, **rest), quiet)
    show_topics(fitted, words, as_json)
    if not quiet:
        note(f"For a report that you can send: gpu-topics report {shlex.quote(str(output))}")


def tell_start(plan: FitPlan, corpus: Corpus) -> None:
    for line in corpus.receipt().lines():
        note(line)
    backend = plan.backend
    note(f"Device: {backend.name}, {backend.description}; {backend.reason}")
    if (ranks := plan.site.ranks.size) > 1:
        note(f"MPI: {ranks} ranks. The device and the memory are those of rank 0.")


def run_aloud(plan: FitPlan, corpus: Corpus, quiet: bool) -> Model:
    """Fit and save, telling the user what was read, where it runs and how far it is."""
    if not quiet:
        tell_start(plan, corpus)
    plan = replace(plan, site=replace(plan.site, tell=plan.site.tell if quiet else note, warn=note))
    started = time.perf_counter()
    with sweep_progress(0 if quiet else plan.options.get("sweeps", 0)) as progress:
        model = plan.run(corpus, progress)
    if not quiet:
        note(f"Fitted {model.k} topics in {time.perf_counter() - started:.1f} s.")
        if plan.output is not None:
            path = plan.output.path
            note(f"Saved the model as {path}. Its documents are in {model.corpus_path}.")
        note()
    return model
