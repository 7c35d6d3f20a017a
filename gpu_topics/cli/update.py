"""`gpu-topics update`."""

import click


@click.command()
def update() -> None:
    raise NotImplementedError
