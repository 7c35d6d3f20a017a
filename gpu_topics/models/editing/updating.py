"""Going on from a model with new documents.

The chain reads only the new rows. The old rows' counts stand beside it, fixed, so the old rows need
not be at hand. The two sets of counts are then added, and `old_rows.py` does the rest.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import NewText
from gpu_topics.corpus.joining import Joined, Known, join
from gpu_topics.corpus.passages import Keys
from gpu_topics.corpus.row_keys import (
    are_long,
    marked_rows,
    matched_rows,
    own_ids,
    row_keys,
    row_marks,
)
from gpu_topics.corpus.setting_aside import NO_KEYS
from gpu_topics.corpus.terms import Features
from gpu_topics.errors import InputError, whole_number
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.evaluation.stability import STABILITY_WORDS, paired
from gpu_topics.messages import counted
from gpu_topics.models.base import FitJob, Model
from gpu_topics.models.editing.chains import HeldCounts, check_room, run_in_order, seed_of
from gpu_topics.models.editing.clusters import with_new_topics
from gpu_topics.models.editing.new_topics import agreed, find_new_topics, first_alpha
from gpu_topics.models.editing.old_rows import revised, revised_share, with_gained_tokens
from gpu_topics.models.editing.result import Edited, next_record, pooled
from gpu_topics.models.grouping import Grouping
from gpu_topics.models.repeated_rows import with_repeated_rows
from gpu_topics.models.text_fit import common_words
from gpu_topics.sampling.document_prior import DocumentPrior
from gpu_topics.sampling.neighbours.prior import NeighbourPrior
from gpu_topics.sampling.priors import LEAST_PRIOR
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.text.word_ids import word_ids

MOST_NEW_TOPICS = 200
NEW_ROWS = Schedule(sweeps=56, burn_in=24, lag=2)
ONLY_NEW_ROWS = (
    "The model's documents are not at hand, so the updated model's tables have only the new rows. "
    "Its topics still count the old ones."
)
UNSURE = (
    "Without all the model's documents, a short row is known again only in its old order. "
    "Took {} as new; any that the model had seen now count twice."
)
UNCHECKED = "This model file is too old to tell which rows it holds, so all were taken as new."


def update(
    model: Model, new: Corpus, new_topics: int, seed: int | None, runtime: Runtime | None = None
) -> Edited:
    runtime, seed = runtime or Runtime(), seed_of(model, seed)
    count = checked_request(model, new_topics)
    model.check_word_order(model.kind, new)
    old = model.corpus if model.has_corpus else None
    if old is None:
        runtime.warn(ONLY_NEW_ROWS + f" {UNCHECKED}" * (model.record.row_marks is None))
    old_keys = NO_KEYS if old is None else row_keys(old)
    held, marks = _held_rows(model, old, old_keys, new)
    notes = [f"Skipped {counted(int(held.sum()), 'row')} that the model already holds."] * int(
        held.any()
    )
    same, fresh = [[topic] for topic in range(model.k)], ~held & ~new.excluded
    if not fresh.any():
        if count:
            raise InputError(
                f"No row is new, so there is nothing for a new topic. {' '.join(notes)}"
            )
        return Edited(
            model.edited(model.record), same, [*notes, "No row is new, so nothing changed."]
        )
    usual = model.record.usual
    common = usual.common_words if usual else [] if old is None else common_words(old)
    known = Known(model.word_ids, common, model.record.boilerplate)
    joined = join(old, new if fresh.all() else new.subset(fresh), known, old_keys)
    step = Step(model, joined, count, seed, runtime)
    parts, trials = step.counts()
    marks = np.union1d(marks, row_marks(joined.corpus, np.append(old_keys, row_keys(joined.added))))
    updated = step.result(parts, trials, marks, int(held.sum()))
    words = len(updated.vocabulary) - len(model.vocabulary)
    notes.append(f"Added {counted(len(joined.added), 'row')} and {counted(words, 'word')}.")
    for doubt in () if old is None else _doubts(old, joined.corpus):
        runtime.warn(doubt)
    if not step.is_whole and (short := int((fresh & ~are_long(new)).sum())):
        runtime.warn(UNSURE.format(counted(short, "short row")))
    if empty := int((updated.estimate.shares[model.k :] == 0).sum()):
        runtime.warn(f"{empty} of the new topics got no words. Ask for fewer, or give more text.")
    return Edited(updated, same, notes + updated.prior_notes(joined.added))


def checked_request(model: Model, new_topics: int) -> int:
    """Find the mistakes that need no text to be read."""
    model.check_updatable()
    count = whole_number("new-topics", new_topics, 0, MOST_NEW_TOPICS)
    check_room(model, count)
    return count


def _held_rows(
    model: Model, old: Corpus | None, old_keys: Keys, new: Corpus
) -> tuple[NDArray[np.bool_], Keys]:
    """Which new rows the model has counted; and the marks of those rows that are not at hand."""
    keys, marks = row_keys(new), model.record.row_marks
    marks = NO_KEYS if marks is None else marks
    if old is None:
        return marked_rows(new, keys, marks), marks
    marks = np.setdiff1d(marks, row_marks(old, old_keys), assume_unique=True)
    return marked_rows(new, keys, marks) | matched_rows(old, old_keys, new, keys), marks


def _doubts(old: Corpus, joined: Corpus) -> list[str]:
    """On new rows that look like old ones, and yet were added."""
    copies = np.count_nonzero(joined.originals[len(old) :] < len(old))
    left_out = old.excluded
    ids = {id for id, out in zip(own_ids(old) or (), left_out, strict=False) if not out}
    reused = len(ids.intersection(joined.rows["id"][len(old) :].to_pylist()))
    returned = 0
    if left_out.any() and old.has_text:
        texts = old.subset(left_out).texts(0, int(left_out.sum()))
        returned = sum(map(set(texts).__contains__, joined.texts(len(old), len(joined))))
    notes = {
        f"The model has now learned {counted(returned, 'row')} that --where had left out of it, "
        "and their empty earlier rows stay in the tables. To leave them out, give update the same "
        "--where.": returned,
        f"The new rows have {counted(reused, 'id')} that older rows have too, with other text. "
        "Both rows are kept.": reused,
        f"Found an older row's text in {counted(int(copies), 'new row')}. Such a row is in the "
        "tables, and its text shapes the topics only once.": copies,
    }
    return [note for note, count in notes.items() if count]


class Step:
    """One update of `model`, by the rows that were added to its corpus."""

    def __init__(
        self, model: Model, joined: Joined, count: int, seed: int, runtime: Runtime
    ) -> None:
        self.model, self.corpus, self.added, self.count = model, joined.corpus, joined.added, count
        self.old_rows = len(self.corpus) - len(self.added)
        self.is_whole = model.has_all_rows
        sizes = model.record.word_counts.sum(), self.corpus.vocabulary_counts.sum()
        self.revised = revised_share(*sizes) if self.is_whole and model.revises_rows else 0
        self.word_ids = word_ids(self.corpus.vocabulary, model.cleaning)
        self.places = np.array([self.word_ids[word] for word in model.vocabulary], np.int64)
        self.old = model.parts.on_words(self.places, len(self.word_ids))
        self.text = NewText(self.added.for_fitting(), self.word_ids, model.cleaning)
        alpha = first_alpha(self.old, count)
        self.job = FitJob(
            corpus=self.added,
            documents=self.text.documents,
            k=len(alpha),
            seed=derive_key(seed, "update", len(model.record.edits)),
            options=model.record.options | {"alpha": alpha.tolist(), "beta": self.old.beta},
            backend=model.backend,
            runtime=runtime,
        )

    def counts(self) -> tuple[TopicCounts, list[TopicCounts]]:
        """Of old and new rows together; and the trials' new topics."""
        old, job, features = self.old, self.job, self.model.features_of(self.added)
        if not len(job.documents.words):
            raise InputError(
                "The new rows have no word to learn from: each is empty, a copy of an old row, or "
                "made of stop words and rare words. Check the text column and the language."
            )
        trials = find_new_topics(old, job, self.count) if self.count else []
        start = TopicCounts.side_by_side([old, agreed(trials)]) if trials else old
        earlier, own = self._priors(start, features)
        later = self._sampled(start, own)
        order = np.append(
            np.arange(old.k), old.k + np.argsort(-later.shares[old.k :], kind="stable")
        )
        later = later.reordered(order)
        parts = old.plus(self.model.shareable(later, old, job))
        parts = replace(parts, alpha=self._alpha(parts))
        prior, by_row = parts.prior, self._with_repeats(parts).document_counts
        if self.old_rows:
            by_row = SparseCounts.stacked([old.document_counts.widened(parts.k), by_row])
            by_row = by_row.taken(self.corpus.originals)
        if prior and prior.private:
            prior = prior.on(None)
        elif prior and prior.features is not None and earlier is not None and self.old_rows:
            prior = prior.on(_stacked(earlier, prior.features)[self.corpus.originals])
        parts = replace(parts, document_counts=by_row, prior=prior)
        is_new = np.ones(parts.vocabulary_size, bool)
        is_new[self.places] = False
        parts = with_gained_tokens(parts, self.corpus, self.old_rows, is_new)
        if self.revised:
            text = NewText(self.corpus.for_fitting(), self.word_ids, self.model.cleaning)
            job = replace(job, corpus=self.corpus, seed=derive_key(job.seed, "revision"))
            parts = revised(self.model, parts, job, text, self.revised)
        return parts, trials

    def _priors(
        self, start: TopicCounts, features: Features | None
    ) -> tuple[Features | None, DocumentPrior | None]:
        """The old rows' features, and the new rows' own prior with the new topics in it."""
        prior, backend = self.old.prior, self.job.backend
        if prior is None:
            return None, None
        if self.count and isinstance(prior, NeighbourPrior) and features and features.weights.any():
            shares = np.nan_to_num(self._sampled(start, None).doc_topic()[:, self.old.k :])
            if self.is_whole:
                prior = with_new_topics(prior, shares, self.corpus, backend)
                return prior.features, prior.on(prior.features_of(self.added, backend))
            # Clusters cannot be told apart afresh without the old vectors.
            left = (1 - shares.sum(axis=1, keepdims=True)).clip(0).astype(np.float32)
            features = Features(features.ids, features.weights * left)
        table = np.pad(prior.table, [(0, 0), (0, self.count)])
        return prior.features, replace(prior, table=table, features=features)

    def _sampled(self, start: TopicCounts, own: DocumentPrior | None) -> TopicCounts:
        """The new rows' counts."""
        old, job = self.old, self.job
        held = HeldCounts.of_sums(old.phi_counts, old.samples)
        sampler = self.model.further_sampler(replace(job, seed_prior=held), self.text)
        sampler.runtime, sampler.first_topics, sampler.document_prior = job.runtime, start, own
        return run_in_order(sampler, NEW_ROWS).rescaled(old.samples)

    def _alpha(self, parts: TopicCounts) -> NDArray[np.float64]:
        """A new topic's is no more than its share of all the words deserves.

        A larger one would show it in old rows that have none of its words.
        """
        if (self.old.alpha == self.old.alpha[0]).all() or self.model.settings["alpha"] is not None:
            return parts.alpha
        deserved = (self.old.alpha.sum() * parts.shares).clip(LEAST_PRIOR)
        return np.append(self.old.alpha, np.minimum(parts.alpha, deserved)[self.old.k :])

    def _with_repeats(self, parts: TopicCounts) -> TopicCounts:
        record = replace(
            self.model.record, estimate=parts, grouping=None, vocabulary=self.corpus.vocabulary
        )
        return with_repeated_rows(self.model.bare(record), self.added)

    def result(
        self, parts: TopicCounts, trials: list[TopicCounts], marks: Keys, skipped: int
    ) -> Model:
        model, corpus, k = self.model, self.corpus, self.model.k
        grouping = Grouping(np.append(model.grouping.topics, k + np.arange(self.count)))
        shown, word_counts = grouping.counts(parts), np.zeros(parts.vocabulary_size, np.int64)
        word_counts[self.places] = model.record.word_counts
        if self.old_rows:
            word_counts[self.places] -= model.corpus.vocabulary_counts
        word_counts += corpus.vocabulary_counts
        top_words = shown.top_words(TOP_WORDS)
        coherence = npmi(top_words, corpus.documents())
        if not self.is_whole:
            coherence[:k] = model.coherence
        stability = model.record.stability
        if stability is not None and trials:
            overlaps = [paired(top_words[k:], t.top_words(STABILITY_WORDS))[2] for t in trials]
            stability = np.append(stability, np.mean(overlaps, axis=0))
        moved = _distances(model.grouping.table(self.old.word_counts), shown.word_counts)
        record = next_record(
            model,
            self._sentence(skipped, moved),
            np.arange(k),
            moved.round(4).tolist(),
            estimate=parts,
            grouping=grouping,
            vocabulary=list(corpus.vocabulary),
            word_counts=word_counts,
            document_count=len(corpus),
            boilerplate=np.array(corpus.boilerplate),
            coherence=coherence,
            stability=stability,
            topic_terms={},
            labels=tuple(model.labels + [""] * self.count),
            row_marks=marks,
            usual=None if self.is_whole else model.usual,
        )
        updated = model.edited(record, corpus)
        if self.is_whole:
            return updated
        # The phrases of the rows that are not at hand are known only from the old lists.
        before = np.append(model.estimate.word_counts.column_totals(), np.zeros(self.count))
        weights = np.stack([before, shown.word_counts.column_totals() - before], 1).tolist()
        terms = {
            name: [
                pooled(pair, own)
                for *pair, own in zip(
                    lists + [[]] * self.count,
                    updated.topic_terms.get(name, [[]] * shown.k),
                    weights,
                    strict=True,
                )
            ]
            for name, lists in model.topic_terms.items()
        }
        return model.edited(replace(record, topic_terms=terms), corpus)

    def _sentence(self, skipped: int, moved: NDArray[np.float64]) -> str:
        k, words = self.model.k, len(self.word_ids) - len(self.places)
        known = f", leaving out {counted(skipped, 'row')} that it already held" * bool(skipped)
        added = f"Topic {k} was" if self.count == 1 else f"Topics {k} to {k + self.count - 1} were"
        sentences = [
            f"The model was updated with {counted(len(self.added), 'new row')} and "
            f"{counted(words, 'new word')}{known}, by Gibbs sampling of the new rows with the "
            "earlier counts held fixed.",
            f"{added} added." * bool(self.count),
            f"A short chain over all rows then replaced {self.revised:.1%} of the counts."
            * bool(self.revised),
            f"Of an earlier topic’s probability, {moved.mean():.1%} moved to other words on "
            f"average, and {moved.max():.1%} at most.",
            "Not all earlier rows were at hand, so shares by group and examples leave those out, "
            "and the earlier topics kept their coherence." * (not self.is_whole),
        ]
        return " ".join(filter(None, sentences))


def _stacked(old: Features, new: Features) -> Features:
    return Features(np.vstack([old.ids, new.ids]), np.vstack([old.weights, new.weights]))


def _distances(before: SparseCounts, after: SparseCounts) -> NDArray[np.float64]:
    """For each earlier column, the total variation between its proportions then and now."""
    then, now = (
        table.matrix()[:, : before.width] / table.column_totals()[: before.width].clip(1)
        for table in (before, after)
    )
    return (abs(then - now).sum(axis=0) / 2).clip(0, 1)
