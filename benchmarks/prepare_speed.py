"""`gpu-topics prepare` against scikit-learn's CountVectorizer, and its memory on a longer input.

Linux only. Each run is a new process; this one imports no arrays, since a child's peak memory
includes its parent's.
"""

import gzip
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.processes import Usage, private_bytes, run_process, run_python
from benchmarks.tables import print_table

PEER = """
import json, sys, time
from sklearn.feature_extraction.text import CountVectorizer
texts = [json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8")]
start = time.perf_counter()
CountVectorizer().fit_transform(texts)
print(time.perf_counter() - start)
"""


def prepare(text: Path, threads: int, watch: Callable[[int], None] | None = None) -> Usage:
    output = text.with_suffix(".corpus")
    output.unlink(missing_ok=True)
    arguments = "-m", "gpu_topics", "prepare", text, "-o", output, "--threads", threads
    return run_process([sys.executable, *map(str, arguments)], watch)


def repeated(corpus: Path, copies: int, folder: Path) -> Path:
    path = folder / f"{copies}.jsonl"
    with open(path, "wb") as file:
        for _ in range(copies):
            with (gzip.open if corpus.suffix == ".gz" else open)(corpus, "rb") as source:
                shutil.copyfileobj(source, file)
    return path


def speed_rows(text: Path, threads: int, repeats: int) -> list[dict[str, str]]:
    pairs = [(prepare(text, threads), run_python("-c", PEER, text)) for _ in range(repeats)]
    ours, peer = zip(*pairs, strict=True)
    best = min(each.seconds for each in ours)

    def row(name: str, seconds: float, runs: tuple[Usage, ...]) -> dict[str, str]:
        cpu = f"{min(each.cpu_seconds for each in runs):.2f}" if runs else ""
        ratio = f"{seconds / best:.1f}x"
        return {"Job": name, "Seconds": f"{seconds:.2f}", "CPU seconds": cpu, "Time": ratio}

    return [
        row("`gpu-topics prepare`", best, ours),
        row("CountVectorizer, as a script", min(each.seconds for each in peer), peer),
        row("its `fit_transform` alone", min(float(each.output) for each in peer), ()),
    ]


def memory_row(text: Path, threads: int) -> dict[str, str]:
    private = [0]
    result = prepare(text, threads, lambda process: private.append(private_bytes(process)))
    sizes = {
        "Input": text.stat().st_size,
        "Output": text.with_suffix(".corpus").stat().st_size,
        "Peak memory": result.peak_bytes,
        "Peak, mapped files aside": max(private),
    }
    row = {name: f"{size / 1e6:,.0f} MB" for name, size in sizes.items()}
    return row | {"CPU seconds": f"{result.cpu_seconds:.1f}"}


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--threads", default=2)
@click.option("--repeats", default=3, help="The fastest of this many runs counts.")
@click.option("--copies", default=10, help="The longer input is the corpus this many times.")
def main(corpus: Path, threads: int, repeats: int, copies: int) -> None:
    """Measure on CORPUS, a JSON Lines file with a "text" key, which is unpacked first."""
    with tempfile.TemporaryDirectory() as folder:
        once = repeated(corpus, 1, Path(folder))
        print_table(speed_rows(once, threads, repeats))
        longer = repeated(corpus, copies, Path(folder))
        print_table(memory_row(text, threads) for text in (once, longer))
