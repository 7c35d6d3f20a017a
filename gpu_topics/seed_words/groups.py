"""Groups of seed words as a model keeps them: found in its vocabulary, stored and described."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError
from gpu_topics.labels import LONGEST_LABEL, checked_label
from gpu_topics.sampling.topic_counts import STORED_TERMS, TopicCounts
from gpu_topics.seed_words.reading import GivenGroups
from gpu_topics.text.word_ids import word_ids


@dataclass(frozen=True)
class SeedGroup:
    name: str
    topic: int | None  # none if no word matched, or if the topic was dropped
    words: list[str]  # as the vocabulary spells them
    unmatched: list[str]


def restored_groups(stored: Any, k: int) -> tuple[SeedGroup, ...]:
    groups = tuple(SeedGroup(**fields) for fields in stored)
    for group in groups:
        if not (
            type(group.words) is type(group.unmatched) is list
            and (
                group.topic is None
                or (group.words and type(group.topic) is int and 0 <= group.topic < k)
            )
        ):
            raise InputError("its seed words do not match its topics")
        # Raises for whatever is not text that a terminal or a report can take.
        "".join([group.name, *group.words, *group.unmatched]).encode()
    return groups


def renumbered(groups: Sequence[SeedGroup], estimate: TopicCounts) -> tuple[SeedGroup, ...]:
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
    places = ("dropped" if g.topic is None else f"topic {g.topic}" for g in groups)
    pairs = zip(groups, places, strict=True)
    return "; ".join(f"{g.name} ({place}): {', '.join(g.words)}" for g, place in pairs if g.words)


def seed_notes(
    groups: Sequence[SeedGroup], estimate: TopicCounts, vocabulary: Sequence[str]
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


def matched_groups(given: GivenGroups, corpus: Corpus) -> tuple[SeedGroup, ...]:
    """The groups that have a word in the vocabulary take the first topics, in order."""
    if not given:
        return ()
    found = iter(_matches([entry for group in given for entry in group["words"]], corpus))
    groups, seeded = [], 0
    for group in given:
        own = list(islice(found, len(group["words"])))
        words = list(dict.fromkeys(word for known, _ in own for word in known))
        unmatched = list(dict.fromkeys(word for _, unknown in own for word in unknown))
        name = group["name"] or checked_label((words or unmatched)[0][:LONGEST_LABEL])
        groups.append(SeedGroup(name, seeded if words else None, words, unmatched))
        seeded += bool(words)
    return tuple(groups)


def _matches(entries: list[str], corpus: Corpus) -> list[tuple[list[str], list[str]]]:
    """For each entry, which may hold several words, those in the vocabulary and the others."""
    vocabulary = corpus.vocabulary
    known = word_ids(vocabulary, corpus.cleaning)
    read = Corpus.from_texts(entries, cleaning=corpus.cleaning, threads=1)
    ids, matches = read.vocabulary_ids(known).tolist(), []
    for entry, (start, end) in zip(entries, pairwise(read.offsets.tolist()), strict=True):
        tokens = read.tokens[start:end].tolist()
        words = [vocabulary[ids[token]] for token in tokens if ids[token] >= 0]
        others = [read.words[token] for token in tokens if ids[token] < 0]
        if entry in known:  # tokens that were taken as given may hold spaces
            words, others = [entry], []
        matches.append((words, others if words else [entry]))
    return matches
