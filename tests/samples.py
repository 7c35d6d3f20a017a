"""Small made-up corpora for the tests, and plain views of a corpus."""

import csv
import io
import random

import numpy as np

from gpu_topics.corpus.documents import Documents


def documents_of(rows, vocabulary_size=None):
    words = np.array([word for row in rows for word in row], np.int32)
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return Documents(words, offsets, vocabulary_size or int(words.max()) + 1)


def rows(documents):
    return np.split(documents.words, documents.offsets[1:-1])


def texts(corpus):
    return [corpus.text(row) for row in range(len(corpus))]


def word_lists(corpus, vocabulary=None):
    view = corpus.documents(vocabulary)
    names = corpus.vocabulary if vocabulary is None else list(vocabulary)
    assert view.vocabulary_size == len(names)
    return [[names[w] for w in view.between(d, d + 1).words] for d in range(len(view))]


def random_documents(lengths, vocabulary_size, seed=0):
    random = np.random.default_rng(seed)
    return documents_of(
        [random.integers(vocabulary_size, size=n) for n in lengths], vocabulary_size
    )


def planted_documents(count, length, alpha, vocabulary_size, seed=0):
    """Documents drawn from LDA itself, with their phi and theta."""
    random = np.random.default_rng(seed)
    phi = random.dirichlet(np.full(vocabulary_size, 0.05), len(alpha))
    theta = random.dirichlet(alpha, count)
    rows = [random.choice(vocabulary_size, length, p=mixture) for mixture in theta @ phi]
    return documents_of(rows, vocabulary_size), phi, theta


def sentences(count, seed=0):
    """Different sentences of 12 to 20 words, each with a comma."""
    rng = random.Random(seed)
    words = "the soil crop wheat harvest farm of clinic dose trial nurse and bank loan price"
    halves = (" ".join(rng.choices(words.split(), k=rng.randint(6, 10))) for _ in range(2 * count))
    return [f"{half.capitalize()}, {next(halves)}." for half in halves]


def csv_text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()
