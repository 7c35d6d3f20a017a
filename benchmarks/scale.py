"""Checkpoints, growth with the corpus, MPI ranks, and streaming through a GPU. Linux only."""

import gzip
import json
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchmarks.processes import Usage, run_process, run_python
from benchmarks.tables import Row, print_table

MODELS = "lda", "phrase-lda", "bigram", "window"
GENERATED_TOKENS = 5_000_000  # about those that imdb keeps

corpus_argument = click.argument(
    "corpus", required=False, type=click.Path(exists=True, path_type=Path)
)


@click.group(invoke_without_command=True, context_settings={"show_default": True})
@click.pass_context
def main(context: click.Context) -> None:
    """Measure long and large fits. Alone, run all but `gpu` and `pipeline`.

    CORPUS is JSON Lines with a field `text`, gzipped or not. By default, text is generated.
    """
    if context.invoked_subcommand is None:
        for command in kills, checkpoints, growth, ranks:
            context.invoke(command)


def workplace() -> Path:
    return Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))


def text_of(corpus: Path | None, folder: Path) -> Path:
    if corpus is None:
        corpus = folder / "generated.jsonl"
        run_python("-m", "benchmarks", "generate", corpus, "--tokens", GENERATED_TOKENS)
    return corpus


def prepared(corpus: Path | None, folder: Path) -> Path:
    run_python("-m", "gpu_topics", "prepare", text_of(corpus, folder), "-o", folder / "c.corpus")
    return folder / "c.corpus"


def fit_command(corpus: Path, output: Path, *options: object) -> list[str]:
    words = "fit", corpus, "-o", output, "--device", "cpu", *options
    return [sys.executable, "-m", "gpu_topics", *map(str, words)]


@main.command()
@corpus_argument
@click.option("--model", "models", multiple=True, default=MODELS)
@click.option("--fits", default=20, help="Killed fits, shared among the models.")
@click.option("--sweeps", default=60)
@click.option("--every", default=0.05, help="Seconds between checkpoints.")
def kills(corpus: Path | None, models: list[str], fits: int, sweeps: int, every: float) -> None:
    """Kill fits at random moments, resume them, and compare the files with an unbroken fit's."""
    folder, chance = workplace(), random.Random(0)
    source, output = prepared(corpus, folder), folder / "m.topics"

    def rows() -> Iterator[Row]:
        for turn, model in enumerate(models):
            options = "--model", model, "-k", 20, "--sweeps", sweeps, "--checkpoint-every", every
            command = fit_command(source, output, *options)
            seconds = min(run_process([*command, "--overwrite"]).seconds for _ in range(2))
            expected, counts = output.read_bytes(), [0, 0, 0, 0]
            while counts[0] < len(range(turn, fits, len(models))):
                output.unlink()
                quiet: dict[str, Any] = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
                with subprocess.Popen(command, **quiet) as process:
                    time.sleep(chance.uniform(0, seconds))
                    process.kill()
                if process.returncode == -signal.SIGKILL:
                    writing = any(folder.glob(".*.part"))
                    resumed = "Resuming after" in run_process([*command, "--resume"]).output
                    facts = True, resumed, writing, output.read_bytes() == expected
                    counts = [count + fact for count, fact in zip(counts, facts, strict=True)]
            names = "Kills", "After a checkpoint", "During a write", "Identical files"
            yield {"Model": model, **dict(zip(names, counts, strict=True))}
            output.unlink()

    print_table(rows())


@main.command()
@corpus_argument
@click.option("--model", "models", multiple=True, default=MODELS)
@click.option("-k", default=100)
def checkpoints(corpus: Path | None, models: list[str], k: int) -> None:
    """Time a checkpoint late in a fit, and a stop by SIGTERM, which includes one."""
    from gpu_topics.defaults import CHECKPOINT_SECONDS
    from gpu_topics.sampling.checkpoints import PATIENCE

    folder = workplace()
    source, output = prepared(corpus, folder), folder / "m.topics"

    def rows() -> Iterator[Row]:
        for model in models:
            options = "--model", model, "-k", k, "--sweeps", 100, "--lag", 2, "--overwrite"
            command = fit_command(source, output, *options)
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                assert process.stderr is not None
                next(line for line in process.stderr if line.startswith("Sweep 90/"))
                start = time.perf_counter()
                process.terminate()
                next(line for line in process.stderr if line.startswith("Stopped"))
                seconds = time.perf_counter() - start
            yield {
                "Model": model,
                "Checkpoint, MB": Path(f"{output}.checkpoint").stat().st_size / 1e6,
                "SIGTERM to checkpoint, s": seconds,
                "Share of a fit at most, %": 100
                * seconds
                / max(CHECKPOINT_SECONDS, PATIENCE * seconds),
            }

    print_table(rows())


@main.command()
@corpus_argument
@click.option("--times", default=10, help="Copies of the corpus in the larger one.")
@click.option("--sweeps", default=100)
def growth(corpus: Path | None, times: int, sweeps: int) -> None:
    """Time and peak memory per token, for a corpus and for several copies of it.

    Each copy has its words in a new order, or every sentence would be a frequent phrase.
    """
    folder = workplace()
    source, usages = text_of(corpus, folder), []
    for copies in 1, times:
        text, kept, model = (folder / f"{copies}.{kind}" for kind in ("jsonl", "corpus", "topics"))
        _write_copies(source, text, copies)
        commands = {
            "prepare": (text, "-o", kept),
            "fit": (kept, "-k", 100, "--sweeps", sweeps, "--device", "cpu", "-o", model),
            "phrases": (kept, "--device", "cpu", "-o", folder / f"{copies}.csv"),
            "export": (model, "-o", folder / f"{copies}.parquet"),
        }
        for _ in range(2 if copies == 1 else 1):  # the first run may compile
            usage = {
                name: run_python("-m", "gpu_topics", name, *arguments, "--overwrite")
                for name, arguments in commands.items()
            }
        usages.append(usage)
    print_table(
        {
            "Command": name,
            "Seconds": small.seconds,
            f"At {times}x": large.seconds,
            "Time per token, ratio": large.seconds / small.seconds / times,
            "Peak, MB": small.peak_bytes / 1e6,
            f"Peak at {times}x": large.peak_bytes / 1e6,
            "Memory per token, ratio": large.peak_bytes / small.peak_bytes / times,
        }
        for name, small, large in zip(commands, *(each.values() for each in usages), strict=True)
    )


@main.command()
@click.option("--tokens", default=100_000_000)
@click.option("-k", default=100)
@click.option("--effort", "efforts", multiple=True, default=["quick", "normal"])
@click.option("--device", default="auto")
def pipeline(tokens: int, k: int, efforts: list[str], device: str) -> None:
    """From a generated text file to a report, with each command's share of the time."""
    folder = workplace()
    text, kept, model, page = (folder / f"a.{end}" for end in ("jsonl", "corpus", "topics", "html"))

    def command(*arguments: object) -> Usage:
        return run_python("-m", "gpu_topics", *arguments, "--overwrite")

    def rows(size: int) -> Iterator[Row]:
        text.unlink(missing_ok=True)
        run_python("-m", "benchmarks", "generate", text, "--tokens", size)
        stages = {"prepare": command("prepare", text, "-o", kept)}
        for effort in efforts:
            options = "-k", k, "--effort", effort, "--device", device
            stages["fit"] = command("fit", kept, "-o", model, *options)
            stages["report"] = command("report", model, "-o", page)
            whole = sum(usage.seconds for usage in stages.values())
            yield {
                "Effort": effort,
                "Seconds": whole,
                **{name: f"{usage.seconds / whole:.0%}" for name, usage in stages.items()},
                "Peak, GB": max(usage.peak_bytes for usage in stages.values()) / 1e9,
            }

    list(rows(min(tokens, 100_000)))  # compiles
    print_table(rows(tokens))


def _write_copies(source: Path, target: Path, copies: int) -> None:
    chance, opener = random.Random(0), gzip.open if source.suffix == ".gz" else open
    with target.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            with opener(source, "rt", encoding="utf-8") as lines:
                for line in lines:
                    words = json.loads(line)["text"].split(" ")
                    if copy:
                        chance.shuffle(words)
                    print(json.dumps({"text": " ".join(words)}), file=file)


@main.command()
@corpus_argument
@click.option("--model", "models", multiple=True, default=MODELS[:1])
@click.option("-n", "--ranks", "sizes", multiple=True, default=[2])
@click.option("-k", default=100)
@click.option("--sweeps", default=1000)
def ranks(corpus: Path | None, models: list[str], sizes: list[int], k: int, sweeps: int) -> None:
    """Fit with one thread in each of several ranks on this machine, and with one alone."""
    launcher = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
    folder = workplace()
    source, output = prepared(corpus, folder), folder / "m.topics"

    def rows() -> Iterator[Row]:
        for model in models:
            options = "--model", model, "-k", k, "--threads", 1, "--overwrite", "--sweeps"
            run_process(fit_command(source, output, *options, 4))  # compiles
            results = []
            for size in 1, *sizes:
                command = fit_command(source, output, *options, sweeps)
                usage = run_process([launcher, "-n", str(size)] * (size > 1) + command)
                whole, said = usage.seconds, usage.output
                [fitting] = map(float, re.findall(r"topics in ([\d.]+) s", said))
                results.append((fitting, whole, output.read_bytes()))
                yield {
                    "Model": model,
                    "Ranks": size,
                    "Fit, s": fitting,
                    "Speed-up": results[0][0] / fitting,
                    "Whole command, s": whole,
                    "Its speed-up": results[0][1] / whole,
                    "Same file": results[0][2] == results[-1][2],
                }

    print_table(rows())


@main.command()
@click.option("--tokens", default=10**9)
@click.option("--memory", "limits", multiple=True, default=[5.0, 2.0], help="GB, to stream with.")
@click.option("--beyond", default=2**31 + 10**8, help="Tokens in a last, resident fit; 0 for none.")
@click.option("--vocabulary-size", default=100_000)
@click.option("-k", default=100)
@click.option("--sweeps", default=30)
@click.option("--device", default="cuda")
def gpu(**settings: Any) -> None:
    """Fit LDA to generated tokens: resident, streamed, and with a total above 2^31."""
    from benchmarks.streaming import measure

    print_table(measure(**settings))
