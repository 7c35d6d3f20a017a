"""`gpu-topics evaluate`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics.cli import embedding, options
from gpu_topics.cli.new_documents import read_new
from gpu_topics.cli.printing import note, print_facts, print_json

if TYPE_CHECKING:
    from gpu_topics.evaluation.perplexity import HeldOutScore


@click.command()
@options.model_file
@options.source
@options.columns
@embedding.for_new_text
@options.device
@options.as_json
def evaluate(
    model_file: Path,
    source: Path,
    embeddings: str | None,
    device: str,
    threads: int | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Score a model on documents that it has not seen.

    Each document's first half gives its topic shares, and its second half is scored. Words that
    the model does not know are left out.
    """
    from gpu_topics.evaluation.coherence import SETTINGS
    from gpu_topics.models.base import load

    model = load(model_file, device, threads)
    corpus = read_new(model, source, embeddings, device, threads, columns)
    score = model.evaluate(corpus)
    coherence = float(model.coherence.mean())
    if as_json:
        print_json(asdict(score) | {"coherence": coherence, "coherence_settings": SETTINGS})
    else:
        print_facts(_facts(score) | {"training coherence": f"{coherence:.3f} ({SETTINGS})"})
    for text in score.notes:
        note(text)


def _facts(score: HeldOutScore) -> dict[str, str]:
    assert score.fit is not None
    usual = score.fit.usual_mean
    against = "" if usual is None else f"; text like the training text has about {usual:.2f}"
    return {
        "perplexity": f"{score.perplexity:.1f} (lower is better)",
        "unigram baseline": f"{score.unigram_perplexity:.1f} (word frequencies, no topics)",
        "known-word coverage": f"{score.coverage:.1%}",
        "mean fit": f"{score.fit.mean:.2f} (from 0 to 1{against})",
        "scored": f"{score.scored_words:,} words, the second halves of "
        f"{score.scored_documents:,} of {score.documents:,} documents",
    }
