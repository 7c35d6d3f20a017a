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

# In the order of a study, not of the alphabet.
_SECTIONS = {
    "Fitting": (demo.demo, prepare.prepare, choose_k.choose_k, fit.fit),
    "Reading the topics": (
        topics.topics,
        distinctive.distinctive,
        pairs.pairs,
        docs.docs,
        similar.similar,
        label.label,
        compare.compare,
    ),
    "Tidying the topics": (tree.tree, edit.merge, edit.drop, edit.split),
    "Comparing groups": (
        shares.shares,
        effects.effects,
        wording.wording,
        correlations.correlations,
    ),
    "New text": (apply.apply, evaluate.evaluate, update.update),
    "Writing files": (plot.plot, report.report, export.export),
    "Other commands": (phrases.phrases, info.info),
}


class _Program(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Searching the imported modules for garbage, early on and at exit, takes a quarter of a
        # short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, self.commands))
        room = formatter.width - longest - 6
        for heading, commands in _SECTIONS.items():
            rows = [(f"{c.name:{longest}}", c.get_short_help_str(room)) for c in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)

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
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gpu-topics")
def main() -> None:
    """Fast, reproducible topic models on CUDA GPUs and CPUs.

    Start with `gpu-topics demo`, then `gpu-topics fit FILE -k 30 -o my.topics`.
    """
