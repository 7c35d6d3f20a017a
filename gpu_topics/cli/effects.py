"""`gpu-topics effects`."""

import click


@click.command()
def effects() -> None:
    raise NotImplementedError
