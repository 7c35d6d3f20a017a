"""`gpu-topics label`."""

from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note


@click.command()
@options.model_file
@click.argument("pairs", metavar="TOPIC LABEL [TOPIC LABEL]...", nargs=-1, required=True)
def label(model_file: Path, pairs: tuple[str, ...]) -> None:
    """Name topics, in the model file. An empty label, "", removes one."""
    from gpu_topics.labels import find_topic
    from gpu_topics.models.base import load

    if len(pairs) % 2:
        raise click.UsageError('Give a label after each topic, in quotes: 7 "Bush fires".')
    model = load(model_file)
    before = model.labels
    topics = [find_topic(topic, before) for topic in pairs[::2]]
    for topic, text in zip(topics, pairs[1::2], strict=True):
        model.label(topic, text)
    model.save_labels(model_file)
    records = model.topic_records(5)
    for topic in dict.fromkeys(topics):
        now, words = records[topic]["label"], " ".join(records[topic]["words"])
        was = f' (was "{before[topic]}")' if before[topic] not in ("", now) else ""
        note(f"Topic {topic} ({words}) " + (f'is now "{now}"' if now else "has no label") + was)
