"""`gpu-topics evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import print_facts, print_json


@click.command()
@options.model_file
@options.source
@options.columns
@options.device
@options.as_json
def evaluate(
    model_file: Path, source: Path, device: str, threads: int | None, as_json: bool, **columns: Any
) -> None:
    """Score a model on documents that it has not seen.

    Each document's first half gives its topic shares, and its second half is scored. Words that
    the model does not know are left out.
    """
    from gpu_topics.backend import select_backend
    from gpu_topics.corpus import Corpus
    from gpu_topics.evaluation.coherence import SETTINGS
    from gpu_topics.models.base import load

    select_backend(device, threads)  # a wrong device is reported before the text is read
    model = load(model_file, device, threads)
    score = model.evaluate(Corpus.read(source, cleaning=model.cleaning, threads=threads, **columns))
    coherence = float(model.coherence.mean())
    if as_json:
        print_json(asdict(score) | {"coherence": coherence, "coherence_settings": SETTINGS})
        return
    print_facts(
        {
            "perplexity": f"{score.perplexity:.1f} (lower is better)",
            "unigram baseline": f"{score.unigram_perplexity:.1f} (word frequencies, no topics)",
            "known-word coverage": f"{score.coverage:.1%}",
            "scored": f"{score.scored_words:,} words, the second halves of "
            f"{score.scored_documents:,} of {score.documents:,} documents",
            "training coherence": f"{coherence:.3f} ({SETTINGS})",
        }
    )
