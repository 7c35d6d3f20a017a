"""Text drawn from the window model, and chains to run on it."""

from collections import Counter

import numpy as np

from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.sampling.engine import run_sweep
from tests.samples import documents_of


def planted(documents, length, size, k, lag_shares, following=0.5, purity=0.2, seed=0):
    """A word is its topic's successor of its context or, failing that, a word of its topic.

    Returns the documents and `successors[topic, context]`.
    """
    random = np.random.default_rng(seed)
    phi = random.dirichlet(np.full(size, 0.3), k)
    successors = np.array([random.choice(size, size, p=row) for row in phi])
    shape = documents, length
    theta = random.dirichlet(np.full(k, purity), documents)
    topics = (random.random((*shape, 1)) > theta.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    lags = 1 + random.choice(len(lag_shares), shape, p=lag_shares)
    words = np.zeros(shape, np.int64)
    for topic in range(k):
        words[topics == topic] = random.choice(size, (topics == topic).sum(), p=phi[topic])
    for place in range(length):
        own = np.flatnonzero((random.random(documents) < following) & (lags[:, place] <= place))
        words[own, place] = successors[topics[own, place], words[own, place - lags[own, place]]]
    return documents_of(list(words), size), successors


def uneven(lengths, size, seed=0):
    """Words so unevenly common that their pairs have every kind of row."""
    random = np.random.default_rng(seed)
    return documents_of([(size * random.random(n) ** 4).astype(int) for n in lengths], size)


def common_pairs(texts, window, least, start):
    """The (context, word) pairs of `least` or more texts that differ in more than their order."""
    originals, holders = {}, Counter()
    for text in texts:
        originals.setdefault(tuple(sorted(text)), [start] * window + list(text))
    for text in originals.values():
        places = range(window, len(text))
        holders.update({(text[at - lag - 1], text[at]) for at in places for lag in range(window)})
    return {pair for pair, count in holders.items() if count >= least}


def swept(documents, k, backend, sweeps=2, **settings):
    """A chain after a sweep of burn-in and then later ones."""
    sampler = WindowSampler(documents, k, backend, 0, WindowSettings.resolve(k, **settings))
    with backend.active():
        sampler.start()
        for sweep in range(sweeps):
            run_sweep(sampler, sweep, burning_in=sweep == 0)
    return sampler


def assigned(sampler):
    """Topics, lags and tables."""
    values = [sampler.shards[0].values()[name] for name in ("topics", "lags", "tables")]
    return [sampler.backend.to_host(array).astype(np.int64) for array in values]
