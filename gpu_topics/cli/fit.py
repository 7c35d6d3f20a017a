"""`gpu-topics fit`."""

from __future__ import annotations

import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics import defaults
from gpu_topics.cli import embedding, options
from gpu_topics.cli.help_sections import SectionedCommand
from gpu_topics.cli.printing import fit_progress, note
from gpu_topics.cli.topics import show_topics

if TYPE_CHECKING:
    from gpu_topics.corpus import Corpus
    from gpu_topics.models.base import Model
    from gpu_topics.models.fit import FitPlan


@click.command(cls=SectionedCommand)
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
@embedding.for_fitting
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
    help=f"Time between checkpoints.  [default: {defaults.CHECKPOINT_SECONDS}, or more if they "
    "are slow to write]",
)
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint of this output.")
@options.word_count()
@options.as_json
@options.quiet
def fit(source: Path, words: int, as_json: bool, quiet: bool, **settings: Any) -> None:
    """Fit a model to a file or folder, and show its topics.

    The model is saved, with the documents in a corpus file beside it. The model file itself holds
    no document text or metadata: only words, phrases or word pairs that several documents have in
    common, and hashes of the rows. Under mpiexec, the ranks share one fit.
    """
    from gpu_topics.corpus import Corpus
    from gpu_topics.corpus.inputs import READING_OPTIONS, take
    from gpu_topics.models.fit import FitPlan, assist
    from gpu_topics.sampling.mpi.communicator import launched_communicator

    output = settings["output"] = settings["output"] or options.named_after(source, ".topics")
    reading, comm = take(settings, READING_OPTIONS), launched_communicator()
    with comm.together():
        if not comm.leads:
            return assist(comm, output, **take(settings, ["device", "threads", "memory"]))
        plan = FitPlan.checked(**settings, comm=comm)
        with plan.claim():
            fitted = run_aloud(plan, Corpus.read(source, threads=plan.threads, **reading), quiet)
    show_topics(fitted, words, as_json)
    if not quiet:
        note(f"For a report that you can send: gpu-topics report {shlex.quote(str(output))}")


def tell_start(plan: FitPlan, corpus: Corpus) -> None:
    for line in corpus.receipt().lines():
        note(line)
    backend = plan.backend
    note(f"Device: {backend.name}, {backend.description}; {backend.reason}")
    if (ranks := plan.runtime.comm.size) > 1:
        note(f"MPI: {ranks} ranks. The device and the memory are those of rank 0.")


def run_aloud(plan: FitPlan, corpus: Corpus, quiet: bool) -> Model:
    """Fit and save, telling the user what was read, where it runs and how far it is."""
    if not quiet:
        tell_start(plan, corpus)
    with fit_progress() as advance:
        aloud: dict[str, Any] = {} if quiet else {"tell": note, "advance": advance}
        plan = plan.with_runtime(warn=note, **aloud)
        corpus = plan.embedded(corpus)
        started = time.perf_counter()
        model = plan.run(corpus)
    if not quiet:
        note(f"Fitted {model.k} topics in {time.perf_counter() - started:.1f} s.")
        if "effort" in model.settings:
            note(_chosen(model.settings))
        for sentence in model.parts.prior.sentences() if model.parts.prior else ():
            note(sentence)
        if plan.output is not None:
            path = plan.output.path
            note(f"Saved the model as {path}. Its documents are in {model.corpus_path}.")
        note()
    return model


def _chosen(settings: dict[str, Any]) -> str:
    chains, sweeps = settings["chains"], f"{settings['sweeps']:,} sweeps"
    effort = f"Effort {settings['effort']}: " if settings["effort"] else "It ran "
    runs = "clusterings of the embeddings" if settings.get("embeddings") else "short chains"
    search = f"{chains} {runs}, then from their consensus " if chains > 1 else ""
    return f"{effort}{search}one chain of {sweeps} ({settings['burn_in']:,} of burn-in)."
