"""`gpu-topics correlations`."""

import click


@click.command()
def correlations() -> None:
    raise NotImplementedError
