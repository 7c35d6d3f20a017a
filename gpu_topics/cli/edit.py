"""`gpu-topics merge`."""

import click


@click.command()
def merge() -> None:
    raise NotImplementedError


@click.command()
def drop() -> None:
    raise NotImplementedError


@click.command()
def split() -> None:
    raise NotImplementedError
