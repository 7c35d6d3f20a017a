"""The `gpu-topics` command. It parses, calls the library and prints; one file a command.

Commands import the library inside their functions, which keeps `--help` quick.
"""

import atexit
import gc
from typing import Any

import click

from gpu_topics.cli import (
    apply,
    choose_k,
    compare,
    correlations,
    demo,
    distinctive,
    docs,
    edit,
    effects,
    evaluate,
    export,
    fit,
    info,
    label,
    pairs,
    phrases,
    plot,
    prepare,
    report,
    shares,
    similar,
    topics,
    tree,
    update,
    wording,
)
from gpu_topics.cli.printing import note, printable
from gpu_topics.errors import Stopped, TopicsError

_COMMANDS = (
    demo.demo,
    prepare.prepare,
    choose_k.choose_k,
    fit.fit,
    topics.topics,
    distinctive.distinctive,
    compare.compare,
    pairs.pairs,
    docs.docs,
    similar.similar,
    label.label,
    tree.tree,
    edit.merge,
    edit.drop,
    edit.split,
    shares.shares,
    effects.effects,
    wording.wording,
    correlations.correlations,
    plot.plot,
    report.report,
    export.export,
    apply.apply,
    evaluate.evaluate,
    update.update,
    phrases.phrases,
    info.info,
)


class _Program(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Searching the imported modules for garbage, early on and at exit, takes a quarter of a
        # short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of a study, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has gone
        except Stopped as stop:
            if str(stop):
                note(str(stop))
            ctx.exit(128 + stop.signal)
        except (TopicsError, OSError) as error:
            lines = map(printable, str(error).split("\n"))
            raise click.ClickException("\n".join(lines)) from error
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory. Ask for fewer topics, or shrink the vocabulary with --min-count."
            ) from error


@click.group(
    cls=_Program,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gpu-topics")
def main() -> None:
    """Fast, reproducible topic models on CUDA GPUs and CPUs.

    Start with `gpu-topics demo`, then `gpu-topics fit FILE -k 30 -o my.topics`.
    """
