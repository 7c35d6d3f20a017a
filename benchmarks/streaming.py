"""Whole LDA fits on one device with less and less of its memory."""

import gc
import time
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.generate import generate
from benchmarks.tables import Row
from gpu_topics.backend import Backend, select_backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.schedule import Schedule

DISTINCT_TOKENS = 10**8  # a larger corpus repeats these, which are slow to generate


def repeated(documents: Documents, tokens: int) -> Documents:
    size = len(documents.words)
    starts = (np.arange(0, tokens, size)[:, None] + documents.offsets[:-1]).ravel()
    offsets = np.append(starts[starts < tokens], tokens)
    return Documents(np.resize(documents.words, tokens), offsets, documents.vocabulary_size)


def timed_fit(documents: Documents, k: int, sweeps: int, backend: Backend, gb: float | None) -> Row:
    """A sweep's time is the median, which leaves out the one in ten that does other work too."""
    sampler, tokens = LdaSampler(documents, k, backend, 0), len(documents.words)
    sampler.runtime = Runtime(memory_limit=None if gb is None else int(gb * 1e9))
    pool = getattr(backend.xp, "get_default_memory_pool", None)
    if pool:
        pool().free_all_blocks()
    marks = [time.perf_counter()]

    def mark(*_: Any) -> None:
        backend.synchronize()
        marks.append(time.perf_counter())

    schedule = Schedule.resolve(sweeps, lag=10)
    estimate, trace = run_chain(sampler, schedule, mark)
    mark()
    plan, seconds = sampler.plan, np.diff(marks)
    sizes = np.diff(documents.offsets[plan.cuts])
    words, rows = estimate.word_counts, estimate.document_counts
    return {
        "Million tokens": tokens / 1e6,
        "Limit, GB": gb,
        "Estimate, GB": plan.wanted / 1e9,
        "Pool, GB": pool().total_bytes() / 1e9 if pool else None,
        "Shards": len(sizes),
        "Streamed, %": float(100 * sizes[~np.array(plan.resident)].sum() / tokens),
        "Start, s": float(seconds[0]),
        "Sweep, million tokens/s": float(tokens / np.median(seconds[1:-1]) / 1e6),
        "With samples and priors": float(tokens / seconds[1:-1].mean() / 1e6),
        "End, s": float(seconds[-1]),
        "All counted": bool(words.counts.sum() == rows.counts.sum() == tokens * schedule.samples),
        "Log likelihood": f"{trace[-1][1]:.9f}",
        "Checksum": zlib.crc32(words.counts.data, zlib.crc32(rows.counts.data)),
    }


def measure(
    tokens: int,
    limits: list[float],
    beyond: int,
    vocabulary_size: int,
    k: int,
    sweeps: int,
    device: str,
) -> Iterator[Row]:
    backend, sample = (
        select_backend(device),
        generate(min(tokens, DISTINCT_TOKENS), vocabulary_size),
    )
    print(f"{backend.name}: {backend.description}\n")
    timed_fit(sample.between(0, 1000), k, sweeps, backend, None)  # compiles
    documents = repeated(sample, max(tokens, beyond))
    part = documents.between(0, int(np.searchsorted(documents.offsets, tokens)))
    for corpus, limit in [(part, gb) for gb in (None, *limits)] + [(documents, None)] * (
        beyond > 0
    ):
        gc.collect()
        yield timed_fit(corpus, k, sweeps, backend, limit)
