"""`gpu-topics tree`."""

import click


@click.command()
def tree() -> None:
    raise NotImplementedError
