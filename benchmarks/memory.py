"""Peak memory, start-up time and compilation time of the command line, on Linux.

A child's peak includes its parent's, so this process imports no arrays and holds no corpus.
"""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.processes import Usage, run_python
from benchmarks.tables import print_table

HELP_RUNS = 9
TINY_TOKENS = 20_000
SWEEPS = 24  # Enough to learn alpha, draw phi and keep a sample.


def run(folder: Path, module: str, *arguments: object) -> Usage:
    """Run a module in a new process whose Numba cache is in `folder`."""
    return run_python("-m", module, *arguments, NUMBA_CACHE_DIR=str(folder / "numba"))


def fit_generated(folder: Path, tokens: int, vocabulary_size: int, k: int, threads: int) -> Usage:
    text = folder / f"{tokens}.jsonl"
    if not text.exists():
        size = "--tokens", tokens, "--vocabulary-size", vocabulary_size
        run(folder, "benchmarks", "generate", text, *size)
    with tempfile.TemporaryDirectory(dir=folder) as output:
        settings = "-k", k, "--sweeps", SWEEPS, "--threads", threads, "--device", "cpu"
        return run(folder, "gpu_topics", "fit", text, *settings, "-o", f"{output}/model.topics")


def measure(
    folder: Path, sizes: tuple[int, int], vocabulary_size: int, k: int, threads: int
) -> Iterator[tuple[str, str]]:
    helps = [run(folder, "gpu_topics", "--help").seconds for _ in range(HELP_RUNS)]
    yield f"`--help`, median of {HELP_RUNS}", f"{statistics.median(helps):.2f} s"

    cold, cached = (fit_generated(folder, TINY_TOKENS, vocabulary_size, k, threads) for _ in "12")
    yield f"First fit of {TINY_TOKENS:,} tokens", f"{cold.seconds:.1f} s"
    yield "The same fit, cached", f"{cached.seconds:.1f} s"
    yield "Compilation (the difference)", f"{cold.seconds - cached.seconds:.1f} s"

    peaks = []
    for tokens in sizes:
        peaks.append(fit_generated(folder, tokens, vocabulary_size, k, threads).peak_bytes)
        yield f"Peak memory, {tokens:,} tokens", f"{peaks[-1] / 1e6:.0f} MB"
    per_token = (peaks[1] - peaks[0]) / (sizes[1] - sizes[0])
    yield "Memory for each further token", f"{per_token:.1f} bytes"
    fixed = peaks[0] - per_token * sizes[0]
    yield f"Fixed part, with the tables for V={vocabulary_size:,}, k={k}", f"{fixed / 1e6:.0f} MB"


@click.command(context_settings={"show_default": True})
@click.option("--tokens", type=(int, int), default=(20_000_000, 60_000_000), help="Two sizes.")
@click.option("--vocabulary-size", default=50_000)
@click.option("-k", default=100)
@click.option("--threads", default=2)
def main(tokens: tuple[int, int], vocabulary_size: int, k: int, threads: int) -> None:
    """Measure `gpu-topics fit` from generated text to a saved model."""
    if not 0 < tokens[0] < tokens[1]:
        raise click.BadParameter("give a smaller size, then a larger one", param_hint="--tokens")
    with tempfile.TemporaryDirectory() as folder:
        results = measure(Path(folder), tokens, vocabulary_size, k, threads)
        print_table({"Measure": name, "Result": value} for name, value in results)
