"""The texts on which the window models are compared."""

from pathlib import Path
from typing import BinaryIO

import click
import numpy as np

import gpu_topics as gt
from benchmarks.scoring import Split, from_rows, rows
from gpu_topics.backend import Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.inference import WindowInference
from gpu_topics.sampling.topic_counts import TopicCounts

STORIES, TRAINING_STORIES = 2000, 1248


def perplexity_of(estimate: TopicCounts, documents: Documents, backend: Backend) -> float:
    with backend.active():
        inference = (
            WindowInference(estimate, backend)
            if isinstance(estimate, WindowEstimate)
            else LdaInference(estimate, backend)
        )
    log_probability, scored = inference.score(documents, 0)
    return float(np.exp(-log_probability / scored))


def paper_split(path: Path) -> tuple[Split, list[str]]:
    """Random stories, without stop words, numbers and once-only words, and their vocabulary.

    The stories beyond the paper's 2,000 are for validation. Held-out stories keep only the words
    of the training ones.
    """
    corpus = gt.Corpus.read(path, min_count=1, min_documents=1)
    stories = [story for story in rows(corpus.documents()) if len(story)]
    if len(stories) <= STORIES:
        raise ValueError(f"{path} has {len(stories):,} stories; the split needs over {STORIES:,}.")
    stories = [stories[index] for index in np.random.default_rng(0).permutation(len(stories))]

    def counts(size: int) -> np.ndarray:
        return np.bincount(np.concatenate(stories[:size]), minlength=len(corpus.vocabulary))

    known = (counts(STORIES) > 1) & (counts(TRAINING_STORIES) > 0)
    new_ids = np.cumsum(known) - 1

    def part(first: int, last: int) -> Documents:
        kept = [new_ids[story[known[story]]] for story in stories[first:last]]
        return from_rows(kept, int(known.sum()))

    split = Split(
        part(0, TRAINING_STORIES), part(STORIES, len(stories)), part(TRAINING_STORIES, STORIES)
    )
    return split, [corpus.vocabulary[word] for word in np.flatnonzero(known)]


@click.command()
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.File("xb"))
def main(corpus: Path, output: BinaryIO) -> None:
    """Save the paper's split of CORPUS as a new .npz file."""
    split = paper_split(corpus)[0]
    np.savez(
        output,
        train_words=split.train.words,
        train_offsets=split.train.offsets,
        test_words=split.test.words,
        test_offsets=split.test.offsets,
    )
