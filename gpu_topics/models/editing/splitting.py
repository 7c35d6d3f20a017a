"""Splitting a topic: LDA is fitted to its tokens alone, and its counts are shared out by that fit.

So no other topic changes, and the new topics' counts add up to the old one's.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import derive_key, random_bits
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError, whole_number
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.evaluation.row_fit import probabilities
from gpu_topics.labels import LONGEST_LABEL, find_topic
from gpu_topics.messages import counted
from gpu_topics.models.base import Model, row_ranges
from gpu_topics.models.editing.chains import check_room, fit_tokens, kept_tokens, seed_of
from gpu_topics.models.editing.clusters import after_split
from gpu_topics.models.editing.result import Edited, named, next_record
from gpu_topics.models.grouping import DROPPED, Grouping
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.sampling.inference import word_weights
from gpu_topics.sampling.neighbours.prior import NeighbourPrior
from gpu_topics.sampling.runtime import Runtime

MOST_PARTS = 100
EFFORT = "normal"


def split(
    model: Model, given: int | str, into: int, seed: int | None, runtime: Runtime | None = None
) -> Edited:
    model.check_sampled("split", "Fit again with a higher k.")
    topic, into = find_topic(given, model.labels), whole_number("into", into, 2, MOST_PARTS)
    check_room(model, into - 1)
    seed, corpus, chosen = seed_of(model, seed), model.corpus, model.grouping.topics == topic
    documents = corpus.documents()
    tokens = _tokens_of(model, chosen, documents, seed)
    found, stability = None, np.zeros(0)
    if len(np.unique(tokens.words)) >= into:
        found, stability = fit_tokens(tokens, into, model.backend, seed, EFFORT, runtime)
    if found is None or not found.shares.all():
        raise InputError(
            f"Topic {topic} has too little text in the model's documents to make {into} topics: "
            f"{counted(len(tokens.words), 'token')}. Ask for fewer, or split another topic."
        )
    if corpus.aside is not None:  # a row's shares stand for its repeated text too
        tokens = _tokens_of(model, chosen, corpus.for_shares().documents(), seed)
    with model.backend.active():
        inference = LdaInference(found, model.backend)
    by_row = inference.infer(tokens, seed)[corpus.originals]
    by_word = found.word_counts.dense() + 1e-3 * found.shares
    by_word /= by_word.sum(axis=1, keepdims=True)
    parts = model.parts.divided(
        chosen, by_word, np.where(by_row >= 0, by_row, found.shares).__getitem__
    )
    if isinstance(parts.prior, NeighbourPrior) and model.has_all_rows:
        parts = replace(parts, prior=after_split(parts.prior, by_row, corpus, model.backend))

    numbers = np.arange(model.k) + (np.arange(model.k) > topic) * (into - 1)
    children = topic + np.arange(into)
    order = np.argsort(-parts.shares[-into:], kind="stable")
    topics = np.append(model.grouping.then(numbers).topics[~chosen], children[np.argsort(order)])
    places = np.argsort(np.where(topics == DROPPED, len(topics), topics), kind="stable")
    parts, grouping = parts.reordered(places), Grouping(topics[places])

    sources = np.insert(np.arange(model.k), topic, [topic] * (into - 1))
    coherence, labels = model.coherence[sources], [model.labels[t] for t in sources]
    shown = grouping.counts(parts)
    top_words = shown.top_words(TOP_WORDS)[topic : topic + into]
    coherence[children] = npmi(top_words, documents)
    for number, child in enumerate(children, 1):
        labels[child] = labels[child] and f"{labels[child][: LONGEST_LABEL - 6]} ({number})"
    known = model.record.stability
    if known is not None:  # a part returns only if the whole does
        known = known[sources]
        known[children] = np.minimum(known[children], stability[order])
    seeds = [w for group in model.record.seed_groups if group.topic == topic for w in group.words]
    uses = shown.word_counts.taken(np.array([model.word_ids[w] for w in seeds], np.int64))
    numbers[topic] += uses.column_totals()[children].argmax()  # seeds follow their words
    record = next_record(
        model,
        f"Topic {named(model, [topic])} was split into {into}, by fitting LDA to its words alone.",
        numbers,
        estimate=parts,
        grouping=grouping,
        topic_terms={},
        labels=tuple(labels),
        coherence=coherence,
        stability=known,
    )
    became = [children.tolist() if t == topic else [int(numbers[t])] for t in range(model.k)]
    result = model.edited(record)
    if not model.has_all_rows:  # the others' phrases come from more text than is at hand
        terms = {
            name: [
                own if t == topic else model.topic_terms[name][t]
                for t, own in zip(sources, lists, strict=True)
            ]
            for name, lists in result.topic_terms.items()
            if name in model.topic_terms
        }
        result = model.edited(replace(record, topic_terms=terms))
    return Edited(result, became)


def _tokens_of(
    model: Model, chosen: NDArray[np.bool_], documents: Documents, seed: int
) -> Documents:
    """A draw of the tokens that belong to the chosen parts, given their rows' shares."""
    parts, backend = model.row_parts, model.backend
    present = parts.document_counts.matrix() @ chosen.astype(np.int64) > 0
    documents = kept_tokens(documents, np.repeat(present, documents.lengths))
    chances = [np.zeros(0, np.float32)]
    with backend.active():
        phi = word_weights(parts, backend)
        for first, last in row_ranges(len(documents), parts.k):
            run, theta = documents.between(first, last), parts.doc_topic(first, last)
            own, whole = (probabilities(run, t, *phi, backend) for t in (theta * chosen, theta))
            chances.append((own / whole).astype(np.float32))
    counters = np.arange(len(documents.words), dtype=np.uint64)
    draws = random_bits(np.uint64(derive_key(seed, "split")), counters) / 2.0**64
    return kept_tokens(documents, draws < np.concatenate(chances))
