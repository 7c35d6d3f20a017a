"""`gpu-topics info`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_facts, print_json, print_lines

_LONGEST_LIST = 8


@click.command()
@click.argument("model_file", metavar="[MODEL]", type=options.PATH, required=False)
@click.option(
    "--check", is_flag=True, help="Fit every model on the GPU and the CPU, and compare them."
)
@options.device
@options.as_json
def info(
    model_file: Path | None, check: bool, device: str, threads: int | None, as_json: bool
) -> None:
    """Show a model's settings, or list and check the devices."""
    if check and model_file is not None:
        raise click.UsageError("--check fits models of its own. Leave out the model file.")
    if check:
        _check_devices(device, threads, as_json)
    elif model_file is None:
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


def _check_devices(device: str, threads: int | None, as_json: bool) -> None:
    from gpu_topics.analysis.device_check import check_models
    from gpu_topics.backend import select_backend

    chosen, cpu = select_backend(device, threads), select_backend("cpu", threads)
    gpu = None if chosen.name == cpu.name else chosen.name
    devices = {backend.name: backend.description for backend in (cpu, chosen)}
    if gpu is None:
        note(f"Checking only the CPU: {chosen.reason}.")
    note("Fitting each model to planted topics. The first check compiles them, for some minutes.")
    checks = []
    for found in check_models(gpu, threads):
        checks.append(found)
        note(f"{found.model}: {'FAILED' if found.problems else 'ok'}")
    problems = [f"{found.model}: {problem}" for found in checks for problem in found.problems]
    if as_json:
        print_json({"ok": not problems, "devices": devices, "models": list(map(asdict, checks))})
    else:
        print_facts(devices)
        print_lines(["", *_check_table(checks)])
    if problems:
        raise click.ClickException("\n".join(["The check failed.", *problems]))
    note(f"Every model found the planted topics{', and the devices agree' * bool(gpu)}.")


def _check_table(checks: list[Any]) -> list[str]:
    rows = [
        {"model": check.model}
        | {f"{device} seconds": f"{value:.2f}" for device, value in check.seconds.items()}
        | ({"speed ratio": f"{check.speed_ratio:.1f}x"} if check.speed_ratio else {})
        | {f"{device} found": f"{value:.0%}" for device, value in check.found.items()}
        | {f"{name} gap": f"{gap:.2%}" for name, gap in check.gaps.items()}
        for check in checks
    ]
    fullest = max(rows, key=len)
    names = list(fullest)
    cells = [[row.get(name, "-") for name in names] for row in rows]
    return aligned([names, *cells], "<".ljust(len(names), ">"))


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
