"""`gpu-topics similar`."""

import click


@click.command()
def similar() -> None:
    raise NotImplementedError
