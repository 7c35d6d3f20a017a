"""The names that users give to topics."""

from collections.abc import Iterable, Sequence

from gpu_topics.errors import InputError, whole_number
from gpu_topics.messages import printable

LONGEST_LABEL = 200


def find_topic(topic: int | str, labels: Sequence[str]) -> int:
    """A topic's number, from that number or from its label in any letter case."""
    if isinstance(topic, str):
        wanted = topic.strip().casefold()
        number = wanted.removeprefix("topic_")
        if not (number.removeprefix("-").isdecimal() and len(number) < 20):
            return _labelled(wanted, labels)
        topic = int(number)
    return whole_number("topic", topic, 0, len(labels) - 1)


def find_topics(topics: Iterable[int | str] | None, labels: Sequence[str]) -> list[int]:
    """Their numbers, each once and in the order given. If none is given, every topic's."""
    return list(dict.fromkeys(find_topic(t, labels) for t in topics or range(len(labels))))


def _labelled(wanted: str, labels: Sequence[str]) -> int:
    found = [topic for topic, label in enumerate(labels) if label and label.casefold() == wanted]
    if len(found) != 1:
        problem = "Several topics have" if found else "No topic has"
        raise InputError(
            f'{problem} the label "{printable(wanted)}". '
            f"Give a topic's number, from 0 to {len(labels) - 1}."
        )
    return found[0]


def checked_label(label: str) -> str:
    """The label on one line, without spare spaces."""
    if not isinstance(label, str):
        raise InputError(f'A label is text, not {label!r}. Give "" to remove one.')
    label = " ".join(label.encode("utf-8", "replace").decode().split())
    if len(label) > LONGEST_LABEL:
        raise InputError(f"A label has at most {LONGEST_LABEL} characters. Shorten this one.")
    return label
