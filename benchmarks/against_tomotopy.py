"""Speed and quality on the CPU beside tomotopy, which the `bench` extra installs."""

import hashlib
import json
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click
import numpy as np

import gpu_topics as gt
from benchmarks import fold_in, scoring
from benchmarks.cases import Case, case_command, describe_numba
from benchmarks.contenders import TUNING_SWEEPS, Ours, Peer, Run, Topics, token_lists
from benchmarks.cpu_vs_gpu import sweep_seconds
from benchmarks.tables import Row
from gpu_topics.backend import select_backend
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.models.lda.inference import LEAST_BURN_IN
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling import inference
from gpu_topics.sampling.schedule import Schedule

SHORT_DOCUMENT_WORDS = 30
SHORT_DOCUMENT_RUNS = 21
MOST_EXACT_SWEEPS = 20


def comparison(*default_k: int) -> Callable[[Callable[..., Iterator[Row]]], click.Command]:
    return case_command(default_k, lambda: describe_tomotopy() + ", " + describe_numba())


def describe_tomotopy() -> str:
    if not Peer.installed():
        raise click.ClickException("This needs tomotopy. Install the `bench` extra.")
    import tomotopy

    return f"tomotopy {tomotopy.__version__} ({tomotopy.isa})"


def _median_run(runs: Sequence[Run]) -> Run:
    return Run(
        runs[0].model,
        statistics.median(run.seconds for run in runs),
        statistics.median(run.burn_in_sweep_seconds for run in runs),
    )


def _race(ours: Callable[[], Run], peer: Callable[[], Run], repeats: int) -> tuple[Run, Run]:
    """Median times. The tools take turns, so a change in the machine's load falls on both."""
    our_runs, peer_runs = zip(*[(ours(), peer()) for _ in range(repeats)], strict=True)
    return _median_run(our_runs), _median_run(peer_runs)


@comparison(20, 100)
@click.option("--sweeps", default=1000, type=click.IntRange(4))
@click.option("--repeats", default=1, type=click.IntRange(1))
def speed(case: Case, sweeps: int, repeats: int) -> Iterator[Row]:
    """Burn-in sweeps, exact sweeps and whole fits beside tomotopy, with both tools' defaults.

    Half the sweeps are burn-in. Exact sweeps follow as many, and include the draw of phi.
    """
    documents = case.documents()
    ours, peer = Ours(documents, case.k, case.threads), Peer(documents, case.k, case.threads)
    burn_in = Schedule.resolve(sweeps=sweeps).burn_in
    peer.choose_fastest_scheme(min(burn_in, TUNING_SWEEPS))
    our, their = _race(
        lambda: ours.fit(sweeps, burn_in), lambda: peer.fit(sweeps, burn_in), repeats
    )
    sampler = LdaSampler(documents, case.k, select_backend("cpu", case.threads), 0)
    timed = min(burn_in // 2, MOST_EXACT_SWEEPS)
    exact = sweep_seconds(sampler, burn_in - timed, timed)[1]
    millions = len(documents.words) / 1e6
    yield {
        "Million tokens": millions,
        "Burn-in, million tokens/s": millions / our.burn_in_sweep_seconds,
        "Exact, million tokens/s": millions / exact,
        "tomotopy, million tokens/s": millions / their.burn_in_sweep_seconds,
        "Burn-in ratio": their.burn_in_sweep_seconds / our.burn_in_sweep_seconds,
        "Exact ratio": their.burn_in_sweep_seconds / exact,
        f"Fit of {sweeps} sweeps, s": our.seconds,
        "tomotopy, s": their.seconds,
        "Fit ratio": their.seconds / our.seconds,
        "tomotopy's faster scheme": peer.scheme.lower(),
    }


def _median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@comparison(20, 100)
@click.option("--sweeps", default=100, type=click.IntRange(4), help="Of the fits, not timed.")
@click.option("--repeats", default=3, type=click.IntRange(1))
@click.option("--device", default="cpu")
def transform(case: Case, sweeps: int, repeats: int, device: str) -> Iterator[Row]:
    """`transform` beside tomotopy's `infer` and on one short document.

    tomotopy runs as many sweeps as we give the shortest document.
    Both tools start from token lists, a tenth of the corpus. The short document is raw text.
    """
    split = scoring.split(case.documents())
    new = token_lists(split.test)
    our = Ours(split.train, case.k, case.threads, device).fit(sweeps, sweeps // 2).model
    their = Peer(split.train, case.k, case.threads).fit(sweeps, sweeps).model
    steps = LEAST_BURN_IN + inference.SAMPLES
    our.transform(new)  # Compiles.
    our_seconds = _median_seconds(lambda: our.transform(new), repeats)
    their_seconds = _median_seconds(
        lambda: their.infer([their.make_doc(words) for words in new], steps, workers=case.threads),
        repeats,
    )
    corpus = gt.Corpus.read(case.path)
    model = gt.fit(corpus, case.k, sweeps=sweeps, device=device, threads=case.threads)
    text = [" ".join(corpus.text(0).split()[:SHORT_DOCUMENT_WORDS])]
    short = _median_seconds(lambda: model.transform(text), SHORT_DOCUMENT_RUNS)
    yield {
        "New tokens": len(split.test.words),
        "Sweeps": steps,
        "transform, s": our_seconds,
        "tomotopy's infer, s": their_seconds,
        "Ratio": their_seconds / our_seconds,
        f"One text of {SHORT_DOCUMENT_WORDS} words, ms": 1000 * short,
    }


def _scores(topics: Topics, split: scoring.Split) -> dict[str, float]:
    top_words = np.argsort(-topics.topic_word, axis=1, kind="stable")[:, :TOP_WORDS]
    return {
        "validation": topics.perplexity(split.validation),
        "test": topics.perplexity(split.test),
        "npmi": float(npmi(list(top_words), split.train).mean()),
    }


def _cache_key(split: scoring.Split, *settings: object) -> str:
    """Changes with the data, the settings, tomotopy's version and the scorer's source."""
    digest = hashlib.sha256(repr((describe_tomotopy(), TOP_WORDS, *settings)).encode())
    digest.update(Path(scoring.__file__).read_bytes() + Path(fold_in.__file__).read_bytes())
    for part in (split.train, split.validation, split.test):
        digest.update(part.words.tobytes() + part.offsets.tobytes())
    return digest.hexdigest()


def _peer_scores(
    case: Case, split: scoring.Split, kept: list[int], seed: int, cache: Path | None
) -> dict[str, dict[str, float]]:
    key = _cache_key(split, case.k, case.threads, kept, seed)
    if cache is not None and cache.exists():
        for entry in map(json.loads, cache.read_text().splitlines()):
            if entry["key"] == key:
                return entry["scores"]
    samples = Peer(split.train, case.k, case.threads).sample(kept, seed)
    scores = {"last": _scores(samples.last, split), "average": _scores(samples.average, split)}
    if cache is not None:
        with cache.open("a") as file:
            print(json.dumps({"key": key, "scores": scores}), file=file)
    return scores


def _spread(scores: Sequence[dict[str, float]], name: str, digits: int) -> str:
    values = [score[name] for score in scores]
    deviation = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.{digits}f}{deviation}"


@comparison(50)
@click.option("--sweeps", default=1000, type=click.IntRange(4))
@click.option("--seeds", default=5, type=click.IntRange(1))
@click.option(
    "--held-out",
    default="test",
    type=click.Choice(["test", "validation"]),
    help="Use validation while choosing settings.",
)
@click.option(
    "--peer-cache",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A JSON Lines file that keeps tomotopy's scores between runs.",
)
def quality(
    case: Case, sweeps: int, seeds: int, held_out: str, peer_cache: Path | None
) -> Iterator[Row]:
    """Held-out perplexity and training NPMI: mean ± standard deviation over seeds.

    By default we average samples and tomotopy gives its last. Its average is of snapshots taken
    at the sweeps that we keep.
    """
    split = scoring.split(case.documents())
    ours = Ours(split.train, case.k, case.threads)
    default = Schedule.resolve(sweeps=sweeps)
    kept = [sweep for sweep in range(1, sweeps + 1) if default.keeps(sweep)]
    our: dict[str, list[dict[str, float]]] = {"average": [], "last": []}
    their: dict[str, list[dict[str, float]]] = {"average": [], "last": []}
    for seed in range(seeds):
        peer_scores = _peer_scores(case, split, kept, seed, peer_cache)
        for sample, lag in (("average", default.lag), ("last", sweeps - default.burn_in)):
            run = ours.fit(sweeps, default.burn_in, lag=lag, seed=seed)
            our[sample].append(_scores(ours.topics(run.model), split))
            their[sample].append(peer_scores[sample])
    for name, our_sample, their_sample in (
        ("defaults", "average", "last"),
        ("last samples", "last", "last"),
        ("averages", "average", "average"),
    ):
        yield {
            "Compared": name,
            f"Perplexity ({held_out})": _spread(our[our_sample], held_out, 1),
            "tomotopy's perplexity": _spread(their[their_sample], held_out, 1),
            "NPMI": _spread(our[our_sample], "npmi", 3),
            "tomotopy's NPMI": _spread(their[their_sample], "npmi", 3),
        }
