"""Sweeps of the bigram and window models, beside tomotopy's LDA sweep, and a fit's peak memory."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.memory import run
from benchmarks.tables import corpus_name, print_table

ANY_FILE = click.Path(exists=True, path_type=Path)


def sweep_rows(
    corpus: Path | int, ks: list[int], windows: list[int], device: str, threads: int, sweeps: int
) -> Iterator[dict[str, object]]:
    """The peer runs only beside the CPU."""
    # Imported here so that the memory command's children do not inherit a large parent.
    import gpu_topics as gt
    from benchmarks.cpu_vs_gpu import sweep_seconds
    from benchmarks.generate import generate
    from gpu_topics.backend import select_backend
    from gpu_topics.models.window.sampler import WindowSampler
    from gpu_topics.models.window.settings import WindowSettings

    if isinstance(corpus, Path):
        name, documents = corpus_name(corpus), gt.Corpus.read(corpus).documents()
    else:
        name, documents = "generated", generate(corpus)
    backend, millions = select_backend(device, threads), len(documents.words) / 1e6
    for k in ks:
        peer_seconds = None
        if backend.name == "cpu":
            from benchmarks.contenders import Peer

            peer = Peer(documents, k, threads)
            peer.choose_fastest_scheme()
            peer_seconds = peer.fit(4 * sweeps, 4 * sweeps).burn_in_sweep_seconds
        for window in windows:
            start = time.perf_counter()
            sampler = WindowSampler(documents, k, backend, 0, WindowSettings.resolve(k, window))
            seconds = sweep_seconds(sampler, 2 * sweeps, sweeps)
            row: dict[str, object] = {
                "Corpus": f"{name}, {millions:.1f} million tokens",
                "k": k,
                "Window": window,
                "Burn-in, million tokens/s": f"{millions / seconds[0]:,.1f}",
                "Later, million tokens/s": f"{millions / seconds[1]:,.1f}",
                "Whole run, s": f"{time.perf_counter() - start:.1f}",
            }
            del sampler
            if peer_seconds:
                row["tomotopy's LDA, million tokens/s"] = f"{millions / peer_seconds:,.1f}"
                row["Our time over its"] = f"{sum(seconds) / 2 / peer_seconds:.2f}"
            yield row


@click.command(context_settings={"show_default": True})
@click.argument("corpora", nargs=-1, type=ANY_FILE)
@click.option("--tokens", default=30_000_000, help="Size of the corpus generated if none is given.")
@click.option("-k", "ks", multiple=True, default=[20, 100])
@click.option("--window", "windows", multiple=True, default=[1, 10])
@click.option("--device", default="cpu")
@click.option("--threads", default=2)
@click.option("--sweeps", default=10, help="Timed sweeps of each kind, after twice as many others.")
@click.option("--memory", default=0, help="Instead, measure whole fits of this many sweeps.")
def main(
    corpora: list[Path],
    tokens: int,
    ks: list[int],
    windows: list[int],
    device: str,
    threads: int,
    sweeps: int,
    memory: int,
) -> None:
    """Time sweeps on CORPORA, or on generated text."""
    if memory:
        print_table(
            memory_row(corpus, k, window, threads, memory)
            for corpus in corpora
            for k in ks
            for window in windows
        )
    else:
        sources: list[Path | int] = [*corpora] or [tokens]
        print_table(
            row
            for source in sources
            for row in sweep_rows(source, ks, windows, device, threads, sweeps)
        )


def memory_row(corpus: Path, k: int, window: int, threads: int, sweeps: int) -> dict[str, object]:
    """From the text to a saved model, with the 50 kept samples of a default fit."""
    schedule = "--sweeps", sweeps, "--lag", max(1, sweeps // 100)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.topics"
        settings = "--model", "window", "--window", window, "-k", k, "--threads", threads
        usage = run(
            model.parent,
            "gpu_topics",
            "fit",
            corpus,
            *settings,
            *schedule,
            "--device",
            "cpu",
            "-o",
            model,
        )
        return {
            "Corpus": corpus_name(corpus),
            "k": k,
            "Window": window,
            "Fit, s": f"{usage.seconds:.0f}",
            "Peak memory, GB": f"{usage.peak_bytes / 1e9:.2f}",
            "Model file, MB": f"{model.stat().st_size / 1e6:.0f}",
        }
