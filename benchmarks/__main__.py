"""`python -m benchmarks`. A subcommand is imported only when it is used."""

import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import click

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


def steps(corpora: Sequence[Path], output: Path, by: str) -> Iterator[Sequence[object]]:
    results = output / "results.jsonl"
    for name in "defaults", "peers", "speed", "quality":
        yield [name, *corpora, "--results", results]
    yield ["commands", *corpora, "--results", results, "--by", by]
    for name in "cpu-vs-gpu", "window-speed", "window-quality", "phrase-speed":
        yield [name, *corpora]
    yield from (["memory"], ["scale"])
    for corpus in corpora:
        name, *suffixes = corpus.name.split(".")
        if "jsonl" in suffixes:
            yield ["prepare-speed", corpus]
        if name == "ap":
            yield from (["window-paper", corpus], ["recovery", corpus])
        if name == "20ng":
            yield ["chains", corpus]
        if name in ("ohsumed", "20ng"):
            yield ["phrase-paper", corpus]
    yield ["plot", results, "-o", output]


@main.command("all", context_settings={"show_default": True})
@click.argument("corpora", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", default="benchmark-results", type=click.Path(path_type=Path))
@click.option("--by", default="", help="A column of the corpora, to time `shares` by.")
@click.option("--skip", multiple=True, type=click.Choice(SUBCOMMANDS), metavar="SUBCOMMAND")
@click.option("--dry-run", is_flag=True, help="Only print the commands.")
def run_all(corpora: list[Path], output: Path, by: str, skip: list[str], dry_run: bool) -> None:
    """Run every benchmark with its defaults, which takes hours.

    Each has its own process, and one that fails does not stop the rest. The papers' experiments
    run on their own corpora, if given: those named ap, ohsumed and 20ng.
    """
    failed = []
    for step in steps(corpora, output, by):
        words = list(map(str, step))
        if words[0] in skip:
            continue
        print(f"    python -m benchmarks {shlex.join(words)}\n", flush=True)
        if not dry_run:
            output.mkdir(parents=True, exist_ok=True)
            if subprocess.run([sys.executable, "-m", "benchmarks", *words]).returncode:
                failed.append(words[0])
    if failed:
        raise click.ClickException(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
