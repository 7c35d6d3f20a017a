"""The experiments of Rahimi, Zahedi and Mashayekhi (2017), with the backoff models beside them."""

import copy
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.scoring import Split
from benchmarks.tables import print_table
from benchmarks.window_data import paper_split, perplexity_of
from gpu_topics.backend import Backend, select_backend
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule

K = 20
WINDOWS = (1, 5, 10, 20)
CURVES = (("lda", 0), ("flat", 1), ("flat", 10), ("backoff", 1), ("backoff", 10))
CURVE_SWEEPS = (10, 30, 100, 300)
SCORED_TRAINING_STORIES = 250


@dataclass
class Results:
    """By model, as (prior or "lda", window). A score is (training, held-out) perplexity."""

    sweeps: int
    scores: dict[tuple[str, int], dict[int, list[tuple[float, float]]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )
    cells: dict[int, int] = field(default_factory=dict)
    pairs: dict[tuple[str, int], list[str]] = field(default_factory=dict)

    def mean(self, model: tuple[str, int], sweep: int | None = None) -> np.ndarray:
        """Over the chains. Their topics are numbered differently, so only scores are averaged."""
        return np.mean(self.scores[model][sweep or self.sweeps], axis=0)

    def rows(self) -> list[dict[str, object]]:
        return [
            {
                "Model": name_of(model),
                "Training": f"{self.mean(model)[0]:,.0f}",
                "Held-out": f"{self.mean(model)[1]:,.0f}",
                "Cells ever occupied": f"{self.cells[model[1]]:,}" if model[0] == "flat" else "",
            }
            for model in self.scores
        ]


def name_of(model: tuple[str, int]) -> str:
    prior, window = model
    return {0: "LDA", 1: f"bigram, {prior}"}.get(window, f"window {window}, {prior}")


class EverOccupied:
    """The (topic, context, word) cells that held a token after any sweep."""

    def __init__(self, sampler: WindowSampler) -> None:
        self.shard, self.tokens = sampler.shards[0], np.arange(sampler.tokens)
        keys = self.shard.contexts.all_pair_keys(sampler.backend.to_device(self.tokens))
        distinct, pairs = np.unique(sampler.backend.to_host(keys), return_inverse=True)
        self.pairs, self.seen = pairs.reshape(keys.shape), np.zeros((len(distinct), K), bool)

    def look(self) -> None:
        state, to_host = self.shard, self.shard.backend.to_host
        pairs = self.pairs[self.tokens, to_host(state.lags.values)]
        self.seen[pairs, to_host(state.topics.values)] = True


def run_one(
    model: tuple[str, int],
    seed: int,
    split: Split,
    words: list[str],
    backend: Backend,
    results: Results,
) -> None:
    (prior, window), sweeps = model, results.sweeps
    schedule = Schedule.resolve(sweeps, sweeps // 2, max(1, sweeps // 10))
    sampler: Any = (
        WindowSampler(split.train, K, backend, seed, WindowSettings.resolve(K, window, prior))
        if window
        else LdaSampler(split.train, K, backend, seed, alpha=50 / K)
    )
    texts, occupied = (split.train.between(0, SCORED_TRAINING_STORIES), split.test), None

    def score(estimate: Any, sweep: int) -> None:
        training, held_out = (perplexity_of(estimate, text, backend) for text in texts)
        results.scores[model][sweep].append((training, held_out))

    def watch(sweep: int, _: float | None) -> None:
        nonlocal occupied
        if prior == "flat" and seed == 0:
            occupied = occupied or EverOccupied(sampler)
            occupied.look()
        if model in CURVES and sweep in CURVE_SWEEPS and sweep <= schedule.burn_in:
            snapshot = copy.deepcopy(sampler, {id(backend): backend})
            snapshot.keep_sample()
            score(snapshot.estimate(), sweep)

    estimate: Any = run_chain(sampler, schedule, watch)[0]
    score(estimate, sweeps)
    if occupied:
        results.cells[window] = int(occupied.seen.sum())
    if window and seed == 0 and model in CURVES:
        results.pairs[model] = [
            ", ".join(f"{words[context]} {words[word]}" for context, word, _ in topic)
            for topic in estimate.top_pairs(7)
        ]


def replicate(corpus: Path, sweeps: int = 1000) -> Results:
    """The paper's models have its two chains; the backoff models have one.

    As in the paper, every pair is kept, however rare: the estimates come straight from the sampler.
    On the CPU, since the curves are of copies of a running sampler.
    """
    (split, words), backend, results = paper_split(corpus), select_backend("cpu"), Results(sweeps)
    for model in [
        ("lda", 0),
        *((prior, size) for prior in ("flat", "backoff") for size in WINDOWS),
    ]:
        for seed in range(1 if model[0] == "backoff" else 2):
            run_one(model, seed, split, words, backend, results)
    return results


def plot(results: Results) -> Any:
    """The paper's figures 5 (top) and 6 (bottom), for training and for held-out text."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

    figure = Figure(figsize=(8, 6), layout="constrained")
    colours = {"lda": "0.4", "flat": "tab:orange", "backoff": "tab:blue"}
    for side, (by_window, by_sweep) in enumerate(figure.subplots(2, 2).T):
        by_window.axhline(results.mean(("lda", 0))[side], color=colours["lda"], label="LDA")
        for prior in "flat", "backoff":
            scores = [results.mean((prior, window))[side] for window in WINDOWS]
            by_window.plot(WINDOWS, scores, "o-", color=colours[prior], label=prior)
        title = ("Training perplexity", "Held-out perplexity")[side]
        by_window.set(title=title, xlabel="Window", xticks=WINDOWS, yscale="log")
        for model in CURVES:
            sweeps = sorted(results.scores[model])
            scores = [results.mean(model, sweep)[side] for sweep in sweeps]
            style = ".--" if model[1] == 1 else ".-"
            by_sweep.plot(sweeps, scores, style, color=colours[model[0]], label=name_of(model))
        by_sweep.set(xlabel="Sweeps", xscale="log", yscale="log")
        for axes in by_window, by_sweep:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
            axes.yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    figure.axes[1].legend(fontsize="small", loc=(0.7, 0.5))
    figure.legend(handles=by_sweep.lines, loc="outside lower center", ncols=5, fontsize="small")
    return figure


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--sweeps", default=1000)
@click.option("--figure", type=click.Path(path_type=Path), help="Save the plots here.")
def main(corpus: Path, sweeps: int, figure: Path | None) -> None:
    """Redo the paper on CORPUS, the Associated Press stories."""
    results = replicate(corpus, sweeps)
    print_table(results.rows())
    for model, topics in results.pairs.items():
        print_table({"Topic": number, name_of(model): text} for number, text in enumerate(topics))
    if figure:
        plot(results).savefig(figure, dpi=90)
