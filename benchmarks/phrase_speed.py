"""Speed and memory of phrase mining, phrase-LDA and phrase groups, beside their baselines.

python -m benchmarks phrase-speed [FILE ...] [--device cuda --tokens 100000000]
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa

import gpu_topics as gt
from benchmarks.generate import generate, made_up_word
from benchmarks.tables import Row, corpus_name, print_table
from gpu_topics.backend import Backend, select_backend
from gpu_topics.models.base import FitJob
from gpu_topics.models.registry import MODELS
from gpu_topics.sampling.engine import run_sweep

WARM_UP_SWEEPS = 30
TIMED_SWEEPS = 5
ROUNDS = 3
CLAUSE_WORDS = 10
IN_PHRASES = 0.08  # the share of tokens that start a set phrase, of two to four words
clock = time.perf_counter


def generated_corpus(tokens: int) -> gt.Corpus:
    """Generated documents, with punctuation and set phrases about as often as news has them."""
    documents, random = generate(tokens), np.random.default_rng(0)
    words, size = documents.words, documents.vocabulary_size
    starts = np.flatnonzero(random.random(tokens - 3, np.float32) < IN_PHRASES)
    for _ in range(3):
        words[starts + 1] = (words[starts].astype(np.int64) * 7 + 11) % size
        starts = starts[random.random(len(starts)) < 0.4] + 1
    counts = np.bincount(words, minlength=size)
    blank = gt.Corpus.from_tokens([["word"]])
    arrays = {
        "tokens": words,
        "offsets": documents.offsets,
        "breaks": random.integers(CLAUSE_WORDS, size=tokens, dtype=np.uint8) == 0,
        "words": pa.array(map(made_up_word, range(size))),
        "word_counts": counts,
        "word_status": np.zeros(size, np.uint8),
    }
    return gt.Corpus(blank._header, arrays)


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The quickest of the runs."""
    times = []
    for _ in range(repeats):
        started = clock()
        work()
        times.append(clock() - started)
    return min(times)


def gensim_rate(corpus: gt.Corpus) -> float:
    """Tokens a second of `Phrases`, given token lists, which it is not timed making."""
    from gensim.models.phrases import Phrases

    words = np.array(corpus.words, dtype=object)
    lists = [words[tokens].tolist() for tokens in np.split(corpus.tokens, corpus.offsets[1:-1])]
    return len(corpus.tokens) / seconds(lambda: Phrases(lists, min_count=10))


def mining(name: str, corpus: gt.Corpus, peer: bool, **where: Any) -> Row:
    tokens = len(corpus.tokens)
    tracemalloc.start()
    graph = gt.mine_phrases(corpus, **where)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    mined = seconds(lambda: gt.mine_phrases(corpus, **where), ROUNDS)
    return {
        "corpus": name,
        "tokens": f"{tokens:,}",
        "sequences": f"{len(graph):,}",
        "mining s": f"{mined:.3f}",
        "million tokens/s": f"{tokens / mined / 1e6:.1f}",
        "times gensim": f"{tokens / mined / gensim_rate(corpus):.1f}" if peer else "-",
        "host bytes/token": f"{peak / tokens:.0f}",
        "whole table s": f"{seconds(graph.arrow_table):.2f}",
    }


def sweeps(name: str, corpus: gt.Corpus, k: int, backend: Backend) -> Row:
    """The two samplers take turns, so that a busy machine slows both alike."""
    samplers, documents = [], corpus.documents()
    tiny = generated_corpus(100_000)  # set up first, so that compiling is not timed
    for kind in "lda", "phrase-lda":
        model: Any = MODELS[kind].model_class()
        options = model.check_options(k, {})
        job = FitJob(
            corpus=corpus, documents=documents, k=k, seed=0, options=options, backend=backend
        )
        with backend.active():
            model.make_sampler(replace(job, corpus=tiny, documents=tiny.documents())).start()
        started = clock()
        samplers.append(model.make_sampler(job))
        with backend.active():
            samplers[-1].start()
    row: Row = {"corpus": name, "k": k, "phrase set-up s": f"{clock() - started:.2f}"}
    row["tokens in phrases"] = f"{np.mean(samplers[1].documents.sizes != 1):.0%}"

    def run(sampler: Any, count: int, burning_in: bool) -> float:
        def work() -> None:
            for _ in range(count):
                run_sweep(sampler, next(numbers), burning_in)
            backend.synchronize()

        with backend.active():
            return seconds(work) / count

    for sampler in samplers:
        numbers = iter(range(1, 2**31))
        for sampler.stage in 0, 1:  # phrases are tied half-way through burn-in
            run(sampler, WARM_UP_SWEEPS // 2, True)
    for phase, burning_in in ("burn-in", True), ("exact", False):
        rounds = [[run(s, TIMED_SWEEPS, burning_in) for s in samplers] for _ in range(ROUNDS)]
        plain, phrased = np.min(rounds, axis=0)
        row[f"{phase}: LDA ms"] = f"{1000 * plain:.1f}"
        row[f"{phase}: phrase-LDA / LDA"] = f"{phrased / plain:.2f}"
    return row


def groups(name: str, corpus: gt.Corpus, **where: Any) -> Row:
    gt.fit(corpus, 20, sweeps=4, **where)  # compiles
    grouped = seconds(lambda: gt.fit(corpus, 20, "phrase-groups", **where), ROUNDS)
    sampled = seconds(lambda: gt.fit(corpus, 20, sweeps=1000, **where))
    times = {"phrase-groups s": grouped, "LDA s": sampled, "ratio": grouped / sampled}
    return {"corpus": name} | {label: f"{value:.2f}" for label, value in times.items()}


def repeated_text(**where: Any) -> Iterator[Row]:
    long_document = [made_up_word(word) for word in generate(5000).words.tolist()]
    cases = {"a word 10^6 times": [["la"] * 10**6], "1,000 x 5,000 words": [long_document] * 1000}
    for name, rows in cases.items():
        yield _whole_jobs(name, gt.Corpus.from_tokens(rows), where)


def _whole_jobs(name: str, corpus: gt.Corpus, where: dict[str, Any]) -> Row:
    jobs = {
        "mining and table s": lambda: gt.mine_phrases(corpus, **where).arrow_table(),
        "phrase-groups s": lambda: gt.fit(corpus, 20, "phrase-groups", **where),
        "phrase-lda, 10 sweeps s": lambda: gt.fit(corpus, 20, "phrase-lda", sweeps=10, **where),
    }
    return {"corpus": name} | {label: f"{seconds(job):.2f}" for label, job in jobs.items()}


@click.command(context_settings={"show_default": True})
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--tokens", default=10_000_000, help="Of a generated corpus; 0 for none.")
@click.option("--device", default="cpu")
@click.option("--threads", type=int)
@click.option("--only", type=click.Choice(["mining", "sweeps", "groups", "repeats"]), multiple=True)
def main(
    files: tuple[Path, ...], tokens: int, device: str, threads: int | None, only: tuple[str, ...]
) -> None:
    """Time phrases on FILES and on generated text. Reading and tokenising are not timed.

    On one CPU thread the times are processor time, which other programs disturb less.
    """
    global clock
    if (device, threads) == ("cpu", 1):
        clock = time.process_time
    backend, where = select_backend(device, threads), {"device": device, "threads": threads}
    print(f"{backend.name}, {backend.description}\n")
    real = {corpus_name(path): gt.Corpus.read(path) for path in files}
    corpora = real | ({"generated": generated_corpus(tokens)} if tokens else {})
    peer = backend.name == "cpu" and find_spec("gensim") is not None
    tables = {
        "mining": (mining(name, c, peer and name in real, **where) for name, c in corpora.items()),
        "sweeps": (sweeps(name, c, k, backend) for name, c in corpora.items() for k in (20, 100)),
        "groups": (groups(name, corpus, **where) for name, corpus in real.items()),
        "repeats": repeated_text(**where),
    }
    for part in only or tables:
        print_table(tables[part])
