"""`python -m benchmarks`. A subcommand is imported only when it is used."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from gpu_topics.models.registry import MODELS

Step = tuple[int, Sequence[object]]
ANY_FILE = click.Path(exists=True, path_type=Path)

SUBCOMMANDS = {
    "defaults": "defaults:defaults",
    "recovery": "defaults:recovery",
    "chains": "defaults:chains",
    "differences": "differences:main",
    "covariates": "covariates:main",
    "sorting": "sorting:main",
    "updates": "updates:main",
    "peers": "peers:peers",
    "speed": "against_tomotopy:speed",
    "quality": "against_tomotopy:quality",
    "transform": "against_tomotopy:transform",
    "commands": "commands:main",
    "cpu-vs-gpu": "cpu_vs_gpu:main",
    "scale": "scale:main",
    "memory": "memory:main",
    "prepare-speed": "prepare_speed:main",
    "window-speed": "window_speed:main",
    "window-quality": "window_quality:main",
    "window-split": "window_data:main",
    "window-paper": "window_paper:main",
    "phrase-speed": "phrase_speed:main",
    "phrase-paper": "phrase_paper:main",
    "plot": "plot:main",
    "generate": "generate:main",
}


class Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["all", *SUBCOMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return super().get_command(ctx, cmd_name)
        module, name = SUBCOMMANDS[cmd_name].split(":")
        return getattr(import_module(f"benchmarks.{module}"), name)


@click.group(cls=Subcommands)
def main() -> None:
    """Measure speed, quality and memory. Peers and plots need the `bench` extra.

    CORPORA are files or folders that `gpu-topics fit` can read.
    """


def steps(small: Path, large: Path, output: Path, covariates: Path | None) -> Iterator[Step]:
    """The minutes that each step may take, and its words."""
    results = "--results", output / "results.jsonl"
    every_model = (f"--model={name}" for name in MODELS)
    yield 7, ["commands", small, "--by", "label", *every_model, *results]
    yield 7, ["commands", large, "--by", "label", *results]
    race = "peers", "--seeds", 1, *results
    yield 3, [*race, small, large, "-k", 20]
    yield 4, [*race, small, large, "-k", 100]
    sparse = "--peer", "topica-sparse", "--peer", "mallet"
    yield 7, [*race, small, large, "-k", 1000, *sparse]
    yield 4, [*race, small, "-k", 4096, *sparse]
    yield 2, ["defaults", small, "-k", 20, *results]
    yield 1, ["speed", large, "--sweeps", 100, *results]
    yield 1, ["transform", small, "-k", 100, *results]
    yield 2, ["window-speed", large]
    yield 2, ["phrase-speed", large, "--tokens", 0]
    yield 1, ["prepare-speed", large, "--copies", 2]
    yield 3, ["differences", "planted", "--corpora", 2, "--peer-corpora", 0, *results]
    if covariates:
        yield 3, ["covariates", covariates, *results]
    yield 1, ["sorting", "quality", small, "-m", "lda", "--seeds", 1]
    yield 2, ["updates", "growth", large, *results]
    yield 8, ["scale", "pipeline", "--effort", "quick"]
    yield 1, ["plot", results[1], "-o", output]


def run_step(words: Sequence[str], minutes: float) -> bool:
    """Whether it ended well and in time."""
    command = [sys.executable, "-m", "benchmarks", *words]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            return not process.wait(60 * minutes)
        except subprocess.TimeoutExpired:
            print(f"Stopped at its limit of {minutes:g} minutes.\n", flush=True)
            return False
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@main.command("all", context_settings={"show_default": True})
@click.argument("small", type=ANY_FILE)
@click.argument("large", type=ANY_FILE)
@click.option("--covariates", type=ANY_FILE, help="A corpus with columns `rating` and `day`.")
@click.option("-o", "--output", default="benchmark-results", type=click.Path(path_type=Path))
@click.option("--skip", multiple=True, type=click.Choice(SUBCOMMANDS), metavar="SUBCOMMAND")
@click.option("--dry-run", is_flag=True, help="Only print the commands.")
def run_all(
    small: Path, large: Path, covariates: Path | None, output: Path, skip: list[str], dry_run: bool
) -> None:
    """Time every model and command, and race the peers, in at most an hour.

    SMALL and LARGE are JSON Lines with the fields `text` and `label`. The limits suit 2 cores,
    and 0.2 and 1.5 million kept tokens. A step that fails or overruns does not stop the rest.
    """
    failed = []
    for minutes, step in steps(small, large, output, covariates):
        words = list(map(str, step))
        if words[0] in skip:
            continue
        print(f"    python -m benchmarks {shlex.join(words)}\n", flush=True)
        if not dry_run:
            output.mkdir(parents=True, exist_ok=True)
            if not run_step(words, minutes):
                failed.append(words[0])
    if failed:
        raise click.ClickException(f"These failed or overran: {', '.join(failed)}.")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
