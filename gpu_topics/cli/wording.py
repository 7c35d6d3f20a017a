"""`gpu-topics wording`."""

import click


@click.command()
def wording() -> None:
    raise NotImplementedError
