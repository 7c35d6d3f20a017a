"""Held-out perplexity of the bigram and window models beside LDA's, all with their defaults."""

from pathlib import Path

import click

import gpu_topics as gt
from benchmarks.scoring import split
from benchmarks.tables import corpus_name, print_table
from benchmarks.window_data import paper_split, perplexity_of
from gpu_topics.backend import select_backend
from gpu_topics.defaults import LEAST_DOCUMENTS
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.models.window.shareable import without_rare_pairs
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule

WORD_ORDER_SWEEPS = 200  # one topic leaves little to settle


def measure(corpus: Path, as_paper: bool, k: int, sweeps: int, device: str) -> dict[str, object]:
    parts = paper_split(corpus)[0] if as_paper else split(gt.Corpus.read(corpus).documents())
    backend = select_backend(device)
    lda = run_chain(LdaSampler(parts.train, k, backend, 0), Schedule.resolve(sweeps))[0]
    baseline = perplexity_of(lda, parts.test, backend)
    row: dict[str, object] = {"Corpus": corpus_name(corpus), "LDA": f"{baseline:,.0f}"}
    for topics, length in (k, sweeps), (1, min(sweeps, WORD_ORDER_SWEEPS)):
        for name, window in ("Bigram", 1), ("Window 10", 10):
            settings = WindowSettings.resolve(topics, window)
            sampler = WindowSampler(parts.train, topics, backend, 0, settings)
            estimate = run_chain(sampler, Schedule.resolve(length))[0]
            assert isinstance(estimate, WindowEstimate)
            for least, suffix in (LEAST_DOCUMENTS, ""), (1, ", every pair"):
                kept = without_rare_pairs(estimate, parts.train, least, backend)
                score = perplexity_of(kept, parts.test, backend)
                row[f"{name}, k={topics}{suffix}"] = f"{score:,.0f} ({score / baseline - 1:+.0%})"
    return row


@click.command(context_settings={"show_default": True})
@click.argument("corpora", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--paper-split", "as_paper", is_flag=True, help="For AP: 1,248 and 752 stories.")
@click.option("-k", default=20)
@click.option("--sweeps", default=1000)
@click.option("--device", default="auto")
def main(corpora: list[Path], as_paper: bool, k: int, sweeps: int, device: str) -> None:
    """Fit to 80% of each of CORPORA, and score 10%."""
    print_table(measure(corpus, as_paper, k, sweeps, device) for corpus in corpora)
