"""Finds seed words in a corpus's vocabulary, by reading them as its text was read."""

from itertools import islice, pairwise

from gpu_topics.analysis.labels import LONGEST_LABEL, checked_label
from gpu_topics.corpus import Corpus
from gpu_topics.seeds.given import GivenGroups
from gpu_topics.seeds.groups import SeedGroup
from gpu_topics.text.word_ids import word_ids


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
