"""Groups of seed words as a model keeps them, and what it tells of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.kinds.estimate import STORED_TERMS, Estimate


@dataclass(frozen=True)
class SeedGroup:
    name: str
    topic: int | None  # none if no word matched
    words: list[str]  # as the vocabulary spells them
    unmatched: list[str]


def restored_groups(stored: Any, k: int) -> tuple[SeedGroup, ...]:
    groups = tuple(SeedGroup(**fields) for fields in stored)
    for group in groups:
        if not (
            type(group.words) is type(group.unmatched) is list
            and (
                type(group.topic) is int and 0 <= group.topic < k
                if group.words
                else group.topic is None
            )
        ):
            raise InputError("its seed words do not match its topics")
        # Raises for whatever is not text that a terminal or a report can take.
        "".join([group.name, *group.words, *group.unmatched]).encode()
    return groups


def renumbered(groups: Sequence[SeedGroup], estimate: Estimate) -> tuple[SeedGroup, ...]:
    """With the numbers that the topics got after the fit."""
    return tuple(
        group if group.topic is None else replace(group, topic=estimate.origins.index(group.topic))
        for group in groups
    )


def labels_of(groups: Sequence[SeedGroup], k: int) -> tuple[str, ...]:
    names = {group.topic: group.name for group in groups if group.words}
    return tuple(names.get(topic, "") for topic in range(k)) if names else ()


def described(groups: Sequence[SeedGroup]) -> str:
    """The groups that steered a topic, on one line."""
    return "; ".join(f"{g.name} (topic {g.topic}): {', '.join(g.words)}" for g in groups if g.words)


def seed_notes(
    groups: Sequence[SeedGroup], estimate: Estimate, vocabulary: Sequence[str]
) -> list[str]:
    notes = unmatched_notes(groups)
    top_words = estimate.top_words(STORED_TERMS) if groups else []
    for group in groups:
        if group.topic is not None and set(group.words).isdisjoint(
            vocabulary[word] for word in top_words[group.topic]
        ):
            notes.append(
                f'No seed word of "{group.name}" is among the top {STORED_TERMS} words of topic '
                f"{group.topic}, so that name may not suit it. Try more seed words, or a larger k."
            )
    return notes


def unmatched_notes(groups: Sequence[SeedGroup]) -> list[str]:
    notes = [
        f'No topic was seeded for "{g.name}": none of its words matched.'
        for g in groups
        if not g.words
    ]
    if missing := [f"{', '.join(g.unmatched)} ({g.name})" for g in groups if g.unmatched]:
        notes.insert(
            0,
            "These seed words are absent from the text, or were removed as stop words, numbers or "
            f"rare words: {'; '.join(missing)}.",
        )
    return notes
