"""`gpu-topics info`."""

from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note, print_facts, print_json

_LONGEST_LIST = 8


@click.command()
@click.argument("model_file", metavar="[MODEL]", type=options.PATH, required=False)
@options.as_json
def info(model_file: Path | None, as_json: bool) -> None:
    """Show a model's settings; without one, the devices found."""
    if model_file is None:
        _show_devices(as_json)
    else:
        _show_model(model_file, as_json)


def _show_devices(as_json: bool) -> None:
    from gpu_topics.backend import describe_devices

    devices = describe_devices()
    if as_json:
        print_json(devices)
        return
    print_facts(
        {
            found["device"]: ("" if found["available"] else "not available: ") + found["detail"]
            for found in devices
        }
    )


def _show_model(model_file: Path, as_json: bool) -> None:
    from gpu_topics.models.base import load
    from gpu_topics.seed_words.groups import described

    model = load(model_file)
    facts = model.info()
    if as_json:
        print_json(facts)
    else:
        facts |= facts.pop("cleaning") | {"seed": str(model.seed)}
        if "seed_words" in facts:
            facts["seed_words"] = described(model.record.seed_groups) or None
        print_facts({name.replace("_", " "): _described(value) for name, value in facts.items()})
    if model.corpus_path and not model.corpus_path.exists():
        note("Note: The corpus file is missing. Topics and evaluation work without it.")
    for text in model.notes():
        note(f"Note: {text}")


def _described(value: Any) -> str:
    if value is None or value == []:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list):
        shown = ", ".join(map(_described, value[:_LONGEST_LIST]))
        return shown + (f", ... ({len(value):,} in all)" if len(value) > _LONGEST_LIST else "")
    return str(value)
