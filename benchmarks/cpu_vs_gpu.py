"""Whole sweeps and whole fits of LDA on each device, in the same run."""

import time
from collections.abc import Iterator
from pathlib import Path

import click

import gpu_topics as gt
from benchmarks.generate import generate
from benchmarks.tables import corpus_name, print_table
from gpu_topics.backend import describe_devices, select_backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling.engine import Sampler, run_chain, run_sweep
from gpu_topics.sampling.schedule import Schedule


def sweep_seconds(sampler: Sampler, settling: int, timed: int) -> tuple[float, float]:
    """The time of a last burn-in sweep and of an exact one, with all that each recomputes."""
    backend, seconds = sampler.backend, []
    with backend.active():
        sampler.start()
        for sweep in range(1, settling + 1):
            sampler.stage = sweep / settling
            run_sweep(sampler, sweep, burning_in=True)
        for burning_in in True, False:
            settling += 1
            run_sweep(sampler, settling, burning_in)
            backend.synchronize()
            start = time.perf_counter()
            for sweep in range(settling + 1, settling + 1 + timed):
                run_sweep(sampler, sweep, burning_in)
            backend.synchronize()
            seconds.append((time.perf_counter() - start) / timed)
            settling += timed
    return seconds[0], seconds[1]


def usable_devices() -> list[str]:
    """The CPU, and the first GPU if it works."""
    return [each["device"] for each in describe_devices()[:2] if each["available"]]


def measure(
    name: str, documents: Documents, k: int, devices: list[str], sweeps: int, fit_sweeps: int
) -> Iterator[dict[str, object]]:
    millions, first = len(documents.words) / 1e6, None
    for device in devices:
        backend = select_backend(device)
        burn_in, exact = sweep_seconds(LdaSampler(documents, k, backend, 0), 2 * sweeps, sweeps)
        first = first or exact
        row: dict[str, object] = {
            "Corpus": name,
            "k": k,
            "Device": backend.name,
            "Burn-in, million tokens/s": f"{millions / burn_in:,.0f}",
            "Exact, million tokens/s": f"{millions / exact:,.0f}",
            f"Ratio to {devices[0]}": f"{first / exact:.1f}",
        }
        if fit_sweeps:
            start = time.perf_counter()
            run_chain(LdaSampler(documents, k, backend, 0), Schedule.resolve(fit_sweeps))
            row[f"Fit of {fit_sweeps} sweeps, s"] = f"{time.perf_counter() - start:.2f}"
        yield row


@click.command(context_settings={"show_default": True})
@click.argument("corpora", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--tokens", default=100_000_000, help="Size of the corpus generated if none is given."
)
@click.option("-k", "ks", multiple=True, default=[100])
@click.option("--device", "devices", multiple=True, help="[default: the CPU and the first GPU]")
@click.option("--sweeps", default=10, help="Timed sweeps of each kind, after twice as many others.")
@click.option("--fit-sweeps", default=0, help="Also time the sampling of a whole fit this long.")
def main(
    corpora: list[Path],
    tokens: int,
    ks: list[int],
    devices: list[str],
    sweeps: int,
    fit_sweeps: int,
) -> None:
    """Time LDA on CORPORA, or on generated text."""
    devices = list(devices) or usable_devices()
    print("; ".join(f"{d}: {select_backend(d).description}" for d in devices), end="\n\n")
    named = {corpus_name(path): gt.Corpus.read(path).documents() for path in corpora}
    print_table(
        row
        for name, documents in (named or {f"{tokens:,} generated": generate(tokens)}).items()
        for k in ks
        for row in measure(name, documents, k, devices, sweeps, fit_sweeps)
    )
