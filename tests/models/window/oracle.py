"""A plain sequential collapsed sampler for the window model, and a plain scorer."""

import click
import numba
import numpy as np

from gpu_topics.backend import select_backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.defaults import PRIORS
from gpu_topics.models.window.inference import WindowInference
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from tests.samples import rows

_compiled = numba.njit(cache=True, error_model="numpy", fastmath=True)


def contexts_of(documents, window):
    """A row for each token and a column for each lag; V is the start symbol."""
    table = []
    for words in rows(documents):
        padded = np.concatenate([np.full(window, documents.vocabulary_size), words])
        table.append(
            np.stack([padded[window - lag :][: len(words)] for lag in range(1, window + 1)])
        )
    return np.hstack(table).T.copy()


def pair_keys(documents, window):
    words = documents.words[:, None].astype(np.int64)
    return words * (documents.vocabulary_size + 1) + contexts_of(documents, window)


def agreement(documents, window, samples):
    """Of twice-seen pairs whose two occurrences both use that pair, the share with one topic."""
    keys = pair_keys(documents, window).ravel()
    _, pairs, seen = np.unique(keys, return_inverse=True, return_counts=True)
    twice = np.flatnonzero(seen[pairs] == 2)
    tokens, lags = np.divmod(twice[np.argsort(keys[twice])].reshape(-1, 2), window)
    same = [
        np.diff(topics[tokens])[(chosen[tokens] == lags).all(axis=1)] == 0
        for topics, chosen in samples
    ]
    return np.concatenate(same).mean()


def compare(train, held_out, k, settings, schedule, backend, seed=0):
    """The parallel sampler's perplexity and agreement, and the oracle's. Priors must be fixed."""
    sampler, kept = WindowSampler(train, k, backend, seed, settings), []

    def keep(sweep, _):
        if schedule.keeps(sweep):
            state = sampler.shards[0]
            kept.append([backend.to_host(c.values).astype(int) for c in (state.topics, state.lags)])

    estimate, _ = run_chain(sampler, schedule, keep)
    log_probability, scored = WindowInference(estimate, backend).score(held_out, seed)
    priors = settings.first_alpha(k), settings.first_gamma(), settings.beta, settings.strength
    oracle = Oracle(train, *priors, seed).run(schedule)
    return (
        (np.exp(-log_probability / scored), agreement(train, settings.window, kept)),
        (oracle.perplexity(held_out), agreement(train, settings.window, oracle.kept)),
    )


class Oracle:
    """With no `strength`, the prior is flat."""

    def __init__(self, documents, alpha, gamma, beta, strength=None, seed=0):
        self.documents, self.alpha, self.gamma, self.beta = documents, alpha, gamma, beta
        size, k, window = documents.vocabulary_size, len(alpha), len(gamma)
        self.flat, self.strength = strength is None, strength or beta * size
        self.random, tokens = np.random.default_rng(seed), np.arange(len(documents.words))
        self.contexts = contexts_of(documents, window)
        self.keys, pairs = np.unique(pair_keys(documents, window), return_inverse=True)
        self.pairs = pairs.reshape(-1, window)
        self.topics = self.random.integers(k, size=len(tokens))
        self.lags = self.random.integers(window, size=len(tokens))
        self.pair_counts, self.totals = np.zeros((len(self.keys), k)), np.zeros((size + 1, k))
        np.add.at(self.pair_counts, (self.pairs[tokens, self.lags], self.topics), 1)
        np.add.at(self.totals, (self.contexts[tokens, self.lags], self.topics), 1)
        self.base, self.tables = np.full((size, k), 1 / size), np.zeros((size, k))
        self.kept, self.sums = [], [0, 0, 0]

    def sweep(self):
        words, counts = self.documents.words, (self.pair_counts, self.totals)
        if not self.flat:
            cells = self.pairs[np.arange(len(words)), self.lags], self.topics
            prior = self.strength * self.base
            self.tables = _tables(words, *cells, self.pair_counts, prior, self.random)
            self.base = self.random.gamma(self.tables + self.beta) + 1e-300
            self.base /= self.base.sum(axis=0)
        tokens = self.documents.offsets, words, self.contexts, self.pairs, self.topics, self.lags
        _sweep(*tokens, *counts, self.alpha, self.gamma, self.base, self.strength, self.random)

    def run(self, schedule):
        for sweep in range(1, schedule.sweeps + 1):
            self.sweep()
            if schedule.keeps(sweep):
                self.kept.append((self.topics.copy(), self.lags.copy()))
                now = self.pair_counts, self.totals, self.tables
                self.sums = [total + table for total, table in zip(self.sums, now, strict=True)]
        return self

    def perplexity(self, documents):
        pair_counts, totals, tables = (total / len(self.kept) for total in self.sums)
        base = (tables + self.beta) / (tables + self.beta).sum(axis=0)
        keys = pair_keys(documents, len(self.gamma))
        pairs = np.searchsorted(self.keys, keys) % len(self.keys)
        seen = pair_counts[pairs] * (self.keys[pairs] == keys)[..., None]
        likelihoods = (seen + self.strength * base[documents.words, None]) / (
            totals[contexts_of(documents, len(self.gamma))] + self.strength
        )
        log_probability = scored = 0
        for own in np.split(likelihoods, documents.offsets[1:-1]):
            given, rest = np.split(own, [len(own) // 2])
            theta, pi = _fold_in(given, self.alpha, self.gamma, self.random)
            log_probability += np.log(rest @ theta @ pi).sum()
            scored += len(rest)
        return np.exp(-log_probability / scored)


@_compiled
def _choose(weights, random):
    """The (lag, topic) of a table of weights."""
    rest = random.random() * weights.sum()
    for lag in range(weights.shape[0]):
        for k in range(weights.shape[1]):
            rest -= weights[lag, k]
            if rest < 0:
                return lag, k
    return 0, 0


@_compiled
def _sweep(
    offsets, words, contexts, pairs, topics, lags, counts, totals, alpha, gamma, base, b, random
):
    weights = np.zeros((len(gamma), len(alpha)))
    for document in range(len(offsets) - 1):
        theta, pi = alpha.copy(), gamma.copy()
        for i in range(offsets[document], offsets[document + 1]):
            theta[topics[i]] += 1
            pi[lags[i]] += 1
        for i in range(offsets[document], offsets[document + 1]):
            for change in -1, 1:
                if change == 1:
                    for lag in range(len(gamma)):
                        w, c, pair = words[i], contexts[i, lag], pairs[i, lag]
                        for k in range(len(alpha)):
                            word = (counts[pair, k] + b * base[w, k]) / (totals[c, k] + b)
                            weights[lag, k] = theta[k] * pi[lag] * word
                    lags[i], topics[i] = _choose(weights, random)
                theta[topics[i]] += change
                pi[lags[i]] += change
                counts[pairs[i, lags[i]], topics[i]] += change
                totals[contexts[i, lags[i]], topics[i]] += change


@_compiled
def _tables(words, pairs, topics, counts, prior, random):
    """Takes every token out of its cell, and seats them again one by one."""
    tables = np.zeros_like(prior)
    for i in range(len(words)):
        counts[pairs[i], topics[i]] = 0
    for i in range(len(words)):
        own = prior[words[i], topics[i]]
        tables[words[i], topics[i]] += random.random() * (own + counts[pairs[i], topics[i]]) <= own
        counts[pairs[i], topics[i]] += 1
    return tables


@_compiled
def _fold_in(likelihoods, alpha, gamma, random):
    theta, pi, weights = alpha.copy(), gamma.copy(), np.zeros(likelihoods.shape[1:])
    theta_sum, pi_sum = np.zeros_like(theta), np.zeros_like(pi)
    chosen = np.zeros((len(likelihoods), 2), np.int64)
    # A random start, as the library's: drawn in order, a tiny gamma keeps the first token's lag.
    for i in range(len(likelihoods)):
        chosen[i, 0], chosen[i, 1] = _choose(np.ones_like(weights), random)
        pi[chosen[i, 0]] += 1
        theta[chosen[i, 1]] += 1
    for sweep in range(100):
        for i in range(len(likelihoods)):
            pi[chosen[i, 0]] -= 1
            theta[chosen[i, 1]] -= 1
            for (lag, k), likelihood in np.ndenumerate(likelihoods[i]):
                weights[lag, k] = theta[k] * pi[lag] * likelihood
            chosen[i, 0], chosen[i, 1] = _choose(weights, random)
            pi[chosen[i, 0]] += 1
            theta[chosen[i, 1]] += 1
        if sweep >= 30:
            theta_sum += theta
            pi_sum += pi
    return theta_sum / theta_sum.sum(), pi_sum / pi_sum.sum()


@click.command()
@click.argument("split", type=click.File("rb"))
@click.option("-k", default=20)
@click.option("--sweeps", default=600)
def main(split, k, sweeps):
    """Compare the two samplers on a SPLIT that `python -m benchmarks window-split` saved."""
    saved = np.load(split)
    size = int(saved["train_words"].max()) + 1
    parts = [Documents(saved[f"{p}_words"], saved[f"{p}_offsets"], size) for p in ("train", "test")]
    print("prior, window: perplexity (sequential), share of twice-seen pairs with one topic (same)")
    for prior in PRIORS:
        fixed = {"alpha": 0.1, "gamma": 1.0, "strength": 20.0} if prior == "backoff" else {}
        for window in 1, 10:
            settings = WindowSettings.resolve(k, window, prior, **fixed)
            ours, plain = compare(
                *parts, k, settings, Schedule.resolve(sweeps), select_backend("cpu")
            )
            scores = f"{ours[0]:,.0f} ({plain[0]:,.0f}), {ours[1]:.3f} ({plain[1]:.3f})"
            print(f"{prior}, {window}: {scores}")


if __name__ == "__main__":
    main()
