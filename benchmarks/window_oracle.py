"""The parallel window sampler beside the tests' sequential one, on the paper's split of AP."""

from pathlib import Path

import click

from benchmarks.tables import print_table
from benchmarks.window_data import paper_split
from gpu_topics.backend import select_backend
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.window.settings import PRIORS, WindowSettings
from tests.window_oracle import compare


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("-k", default=20)
@click.option("--prior", "priors", type=click.Choice(PRIORS), multiple=True, default=PRIORS)
@click.option("--window", "windows", multiple=True, default=[1, 10])
@click.option("--sweeps", default=600)
@click.option("--threads", default=2)
def main(
    corpus: Path, k: int, priors: list[str], windows: list[int], sweeps: int, threads: int
) -> None:
    """Compare held-out perplexity, and how often a twice-seen pair has one topic."""
    split, backend = paper_split(corpus)[0], select_backend("cpu", threads)

    def row(prior: str, window: int) -> dict[str, object]:
        fixed = {"alpha": 0.1, "gamma": 1.0, "strength": 20.0} if prior == "backoff" else {}
        settings = WindowSettings.resolve(k, window, prior, **fixed)
        ours, oracle = compare(
            split.train, split.test, k, settings, Schedule.resolve(sweeps), backend
        )
        return {
            "Prior": prior,
            "Window": window,
            "Perplexity": f"{ours[0]:,.0f}",
            "Sequential": f"{oracle[0]:,.0f}",
            "Shared topic": f"{ours[1]:.3f}",
            "Sequential ": f"{oracle[1]:.3f}",
        }

    print_table(row(prior, window) for prior in priors for window in windows)
