"""Speed and quality on the CPU beside tomotopy, which the `bench` extra installs."""

import hashlib
import json
import statistics
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import tomotopy

import gpu_topics as gt
from benchmarks import scoring
from benchmarks.contenders import Ours, Peer, Run, Topics
from benchmarks.tables import print_table
from gpu_topics.documents import Documents
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.sampling.schedule import Schedule

FIXED_PRIORS: dict[str, Any] = {"alpha": 0.1, "beta": 0.01}
SWEEP_LADDER = (20, 30, 40, 50, 60, 70, 80, 100, 120, 150, 200, 250, 300, 400)
BURN_IN_SHARES = (0.9, 0.75, 0.5)

Row = dict[str, object]


@dataclass(frozen=True)
class Case:
    path: Path
    k: int
    threads: int

    def documents(self) -> Documents:
        return gt.Corpus.read(self.path).documents()

    def heading(self) -> Row:
        return {"Corpus": self.path.name.split(".")[0], "k": self.k}


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Compare with tomotopy on CORPORA: files or folders that `gpu-topics fit` can read."""
    warnings.filterwarnings("ignore", "The training result may differ")


def comparison(*default_k: int) -> Callable[[Callable[..., Iterator[Row]]], click.Command]:
    """Make a subcommand that prints a function's rows for each corpus and k."""

    def register(measure: Callable[..., Iterator[Row]]) -> click.Command:
        command = main.command()(measure)
        command.params += [
            click.Argument(["corpora"], nargs=-1, required=True, type=click.Path(exists=True)),
            click.Option(["-k", "ks"], multiple=True, default=default_k, type=click.IntRange(1)),
            click.Option(["--threads"], default=2, type=click.IntRange(1)),
        ]

        def run(corpora: Sequence[str], ks: Sequence[int], threads: int, **options: Any) -> None:
            print(f"tomotopy {tomotopy.__version__} ({tomotopy.isa}), {threads} threads\n")
            cases = [Case(Path(path), k, threads) for path in corpora for k in ks]
            print_table(case.heading() | row for case in cases for row in measure(case, **options))

        command.callback = run
        return command

    return register


def _median_run(runs: Sequence[Run]) -> Run:
    return Run(
        runs[0].topics,
        statistics.median(run.seconds for run in runs),
        statistics.median(run.burn_in_sweep_seconds for run in runs),
    )


def _race(ours: Callable[[], Run], peer: Callable[[], Run], repeats: int) -> tuple[Run, Run]:
    """Median times. The tools take turns, so a change in the machine's load falls on both."""
    our_runs, peer_runs = zip(*[(ours(), peer()) for _ in range(repeats)], strict=True)
    return _median_run(our_runs), _median_run(peer_runs)


def _perplexity(topics: Topics, documents: Documents) -> float:
    return scoring.perplexity(topics.topic_word, topics.alpha, documents)


@comparison(20, 100)
@click.option("--sweeps", default=1000, type=click.IntRange(4))
@click.option("--repeats", default=1, type=click.IntRange(1))
def speed(case: Case, sweeps: int, repeats: int) -> Iterator[Row]:
    """Burn-in sweeps and whole fits, with both tools' defaults."""
    documents = case.documents()
    ours, peer = Ours(documents, case.k, case.threads), Peer(documents, case.k, case.threads)
    peer.choose_fastest_scheme()
    burn_in = Schedule.resolve(sweeps=sweeps).burn_in
    our, their = _race(
        lambda: ours.fit(sweeps, burn_in), lambda: peer.fit(sweeps, burn_in), repeats
    )
    millions = len(documents.words) / 1e6
    yield {
        "Million tokens": f"{millions:.2f}",
        "Burn-in, million tokens/s": f"{millions / our.burn_in_sweep_seconds:.1f}",
        "tomotopy, million tokens/s": f"{millions / their.burn_in_sweep_seconds:.1f}",
        "Burn-in ratio": f"{their.burn_in_sweep_seconds / our.burn_in_sweep_seconds:.2f}",
        f"Fit of {sweeps} sweeps, s": f"{our.seconds:.1f}",
        "tomotopy, s": f"{their.seconds:.1f}",
        "Fit ratio": f"{their.seconds / our.seconds:.2f}",
        "tomotopy's faster scheme": peer.scheme.name.lower(),
    }


def _quickest_schedule(
    ours: Ours, target: float, validation: Documents
) -> tuple[dict[str, Any], bool]:
    """The quickest schedule that reaches `target` and True, or else the closest and False."""
    tried = []
    for sweeps in SWEEP_LADDER:
        for share in BURN_IN_SHARES:
            schedule = {"sweeps": sweeps, "burn_in": int(share * sweeps)}
            run = ours.fit(**schedule, **FIXED_PRIORS)
            shortfall = max(0.0, _perplexity(run.topics, validation) - target)
            tried.append((shortfall, run.seconds, schedule))
        shortfall, _, best = min(tried, key=lambda trial: trial[:2])
        if shortfall == 0:
            break
    return best, shortfall == 0


@comparison(20, 100)
@click.option("--peer-sweeps", default=200, type=click.IntRange(2))
@click.option("--repeats", default=3, type=click.IntRange(1))
def time_to_quality(case: Case, peer_sweeps: int, repeats: int) -> Iterator[Row]:
    """Time for a complete fit to reach tomotopy's perplexity, with alpha 0.1 and beta 0.01.

    Our sweeps and burn-in are chosen on the validation split; perplexities are of the test split.
    """
    split = scoring.split(case.documents())
    ours, peer = Ours(split.train, case.k, case.threads), Peer(split.train, case.k, case.threads)
    peer.choose_fastest_scheme()

    def fit_peer() -> Run:
        return peer.fit(peer_sweeps, peer_sweeps, **FIXED_PRIORS)

    peer_topics = fit_peer().topics
    target = _perplexity(peer_topics, split.validation)
    schedule, reached = _quickest_schedule(ours, target, split.validation)
    our, their = _race(lambda: ours.fit(**schedule, **FIXED_PRIORS), fit_peer, repeats)
    our_test, their_test = (_perplexity(topics, split.test) for topics in (our.topics, peer_topics))
    misses = {"validation": not reached, "test": our_test > their_test}
    yield {
        "Sweeps (burn-in)": f"{schedule['sweeps']} ({schedule['burn_in']})",
        "Test perplexity": f"{our_test:.1f}",
        f"tomotopy after {peer_sweeps}": f"{their_test:.1f}",
        "Time, s": f"{our.seconds:.2f}",
        "tomotopy, s": f"{their.seconds:.2f}",
        "Ratio": f"{their.seconds / our.seconds:.2f}",
        "Target missed on": ", ".join(name for name in misses if misses[name]) or "neither split",
    }


def _scores(topics: Topics, split: scoring.Split) -> dict[str, float]:
    top_words = np.argsort(-topics.topic_word, axis=1, kind="stable")[:, :TOP_WORDS]
    return {
        "validation": _perplexity(topics, split.validation),
        "test": _perplexity(topics, split.test),
        "npmi": float(npmi(list(top_words), split.train).mean()),
    }


def _cache_key(split: scoring.Split, *settings: object) -> str:
    """Changes with the data, the settings, tomotopy's version and the scorer's source."""
    digest = hashlib.sha256(repr((tomotopy.__version__, TOP_WORDS, *settings)).encode())
    digest.update(Path(scoring.__file__).read_bytes())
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
    last, average = Peer(split.train, case.k, case.threads).last_and_average(kept, seed)
    scores = {"last": _scores(last, split), "average": _scores(average, split)}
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
            our[sample].append(_scores(run.topics, split))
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


if __name__ == "__main__":
    main()
