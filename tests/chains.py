"""A small chain of every sampled model, and a way to compare what fits leave."""

from itertools import count

import numpy as np
import pandas as pd

from gpu_topics.backend.base import BYTES_PER_CHUNK_CELL
from gpu_topics.corpus import Corpus
from gpu_topics.models.base import FitJob
from gpu_topics.models.registry import MODELS
from gpu_topics.sampling.memory.plan import plan_memory
from gpu_topics.storage import read_container

LENGTHS = [9, 40, 0, 3, 17, 1, 22, 35, 5, 12, 7, 28, 2, 19, 14, 33]
COVARIATES = ["side", "step:smooth"]
SMALL_OPTIONS = {
    "lda": {},
    "phrase-lda": {"phrase_count": 3, "significance": 1},
    "bigram": {"prior": "flat", "min_pair_documents": 1},  # so that all its sums are compared
    "window": {"window": 3},
}


def rows_of_words(lengths, seed=0):
    """Unevenly common words that often follow one another, with empty rows at the start and end."""
    random = np.random.default_rng(seed)
    rows = []
    for length in [0, *lengths, 0]:
        words = (30 * random.random(length) ** 3).astype(int)
        follows = np.flatnonzero(random.random(length) < 0.4)
        words[follows] = 30 + words[follows - 1] % 5
        rows.append([f"word{chr(97 + word // 6)}{chr(97 + word % 6)}" for word in words])
    return rows


def corpus_of(lengths, seed=0):
    return Corpus.from_tokens(rows_of_words(lengths, seed))


def corpus_with_columns(lengths):
    texts = list(map(" ".join, rows_of_words(lengths)))
    rows = np.arange(len(texts))
    frame = pd.DataFrame({"text": texts, "side": rows % 3, "step": rows})
    return Corpus.from_frame(frame, min_documents=1, max_share=1.0, keep_repeats=True)


def sampler_of(kind, corpus, backend, k=5, **options):
    model = MODELS[kind].model_class()
    options = model.check_options(k, SMALL_OPTIONS[kind] | options)
    job = FitJob(
        corpus=corpus, documents=corpus.documents(), k=k, seed=3, options=options, backend=backend
    )
    return model.make_sampler(job)


def memory_that_streams(sampler, shards):
    """The most bytes, to within 3%, with which this many shards are not resident."""
    for step in count():
        budget = int(1e8 * 0.97**step)
        chunk = budget // BYTES_PER_CHUNK_CELL
        plan = plan_memory(sampler.needs(), sampler.documents.offsets, budget, chunk)
        if plan.resident.count(False) >= shards:
            return budget


def contents(estimate, trace):
    header, arrays = estimate.stored()
    return header, trace, {name: (a.dtype, a.shape, a.tobytes()) for name, a in arrays.items()}


def file_contents(path, kind="model"):
    """All but the name of the corpus file, which follows the model's."""
    file = read_container(path, kind, newest_version=2**31)
    arrays = {name: (str(np.asarray(file[name]).dtype), file[name].tolist()) for name in file}
    return {name: value for name, value in file.header.items() if name != "corpus"}, arrays
