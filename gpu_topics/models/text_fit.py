"""Compares how well a model explains new text with how well it explained its own."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import NewText
from gpu_topics.corpus.row_keys import row_keys
from gpu_topics.evaluation import row_fit
from gpu_topics.evaluation.row_fit import Floats, Usual, Verdict, beyond_chance
from gpu_topics.models.base import Model, row_ranges
from gpu_topics.sampling.inference import word_weights
from gpu_topics.sampling.topic_counts import posterior_means
from gpu_topics.text.cleaning import WordStatus, judge_forms
from gpu_topics.text.counting import kept_offsets, row_spans
from gpu_topics.text.words import has_word_marks

LISTED_WORDS = 15
USUAL_ROWS, USUAL_CELLS = 500, 1 << 23  # the most of the training text that is scored
LEAST_ROWS = 40
SAMPLED_TOKENS, SAMPLED_CELLS = (1 << 17, 1 << 20), 1 << 27  # fewer tokens for more topics
HOPELESS = 0.1  # a fit that is poor, for a model that cannot say what is usual
LEAST_TOKENS = 50  # for a mean fit to tell anything by itself


class TextFit:
    """Is given the shares of the text's rows, a run at a time."""

    def __init__(self, model: Model, text: NewText) -> None:
        self.model, self.text, corpus = model, text, text.corpus
        self.usual = model.usual
        self._ids = corpus.vocabulary_ids(text.word_ids)
        common = self.usual.common_words if self.usual else common_words(corpus)
        self._is_unknown = _wanted(model, corpus.words, common) & (self._ids < 0)
        self._unknown = np.diff(kept_offsets(corpus.tokens, corpus.offsets, self._is_unknown))
        totals = model.record.word_counts
        self._frequencies = (totals / totals.sum()).clip(row_fit.typical_frequency(totals))
        # A text that is there many times is no more evidence than one.
        self._is_distinct = np.zeros(len(corpus), bool)
        self._is_distinct[np.unique(row_keys(corpus), return_index=True)[1]] = True
        self._topic_tokens, self._fits = np.zeros(model.parts.k), np.full(len(corpus), np.nan)
        with model.backend.active():
            self._phi = word_weights(model.parts, model.backend)

    def add(self, first: int, last: int, of_parts: Floats) -> Floats:
        """The fit of these rows, from the shares of the model's `parts` in them."""
        documents, backend = self.text.documents.between(first, last), self.model.backend
        theta, unknown = np.fmax(of_parts, 0), self._unknown[first:last]
        with backend.active():
            likely = row_fit.probabilities(documents, theta, *self._phi, backend)
        self._topic_tokens += (documents.lengths * self._is_distinct[first:last]) @ theta
        fits = self._fits[first:last]

        def fill(rows: slice) -> None:
            run = documents.between(rows.start, rows.stop)
            own = likely[documents.offsets[rows.start] : documents.offsets[rows.stop]]
            fits[rows] = row_fit.row_fits(run, own, self._frequencies[run.words], unknown[rows])

        backend.map(fill, list(row_spans(documents.offsets)))
        return fits

    def verdict(self) -> Verdict:
        """Once all the rows are added."""
        scored, usual = ~np.isnan(self._fits), self.usual
        poor = self._fits < (usual.poor if usual else HOPELESS)
        rows, distinct_poor = (np.count_nonzero(self._is_distinct & own) for own in (scored, poor))
        many_poor = (
            distinct_poor > 0
            and distinct_poor >= row_fit.MANY_POOR * rows
            and beyond_chance(distinct_poor, row_fit.POOR_SHARE * rows)
        )
        mean = float(self._fits[scored].mean()) if scored.any() else 0.0
        tokens = len(self.text.documents.words) + self._unknown.sum()
        far_below = tokens >= LEAST_TOKENS and mean < (usual.mean / 2 if usual else HOPELESS)
        words, share = self._unexplained(bool(many_poor or far_below))
        new_words = share >= row_fit.MANY_UNEXPLAINED and (not usual or mean < usual.mean)
        return Verdict(
            rows=int(scored.sum()),
            mean=mean,
            usual_mean=usual.mean if usual else None,
            poor_rows=int(poor.sum()),
            unexplained_share=share,
            unexplained_words=words,
            is_worse=bool(many_poor or far_below or new_words),
        )

    def _unexplained(self, wanted: bool) -> tuple[list[str], float]:
        """The words that are in far more rows than the topics lead one to expect, and their share.

        If some are `wanted`, the likeliest are listed even where the rows are too few for proof.
        """
        model, corpus, size = self.model, self.text.corpus, len(self.model.vocabulary)
        ids = np.where(self._is_unknown, size + np.arange(len(self._ids)), self._ids)
        count = partial(_counts_and_rows, corpus, ids, self._is_distinct, size + len(ids))
        runs = model.backend.stream(count, row_spans(corpus.offsets, size + len(ids)))
        counts, holders = sum(runs, np.zeros((2, size + len(ids)), np.int64))
        # A word that is rare or unknown may have missed the training text by a few uses.
        missed = 1 + max(model.cleaning.min_count or 1, model.cleaning.min_documents or 1)
        expected = np.full(
            len(counts), missed * max(counts.sum(), 1) / model.record.word_counts.sum()
        )
        expected[:size] += model.parts.expected_words(self._topic_tokens)
        far = holders >= row_fit.TIMES_EXPECTED * expected
        proved = far & beyond_chance(holders, expected, len(counts))
        listed = np.flatnonzero((holders > 2 * expected) if wanted else proved)
        scores = holders[listed] * np.log(holders[listed] / expected[listed])
        best = listed[np.argsort(-scores, kind="stable")[:LISTED_WORDS]].tolist()
        words = [model.vocabulary[id] if id < size else corpus.words[id - size] for id in best]
        return words, float(counts[proved].sum() / max(counts.sum(), 1))


def sampled_verdict(model: Model, text: NewText) -> Verdict:
    """From evenly spaced rows, if the text is large."""
    most = int(np.clip(SAMPLED_CELLS // model.parts.k, *SAMPLED_TOKENS))
    if (step := -(-len(text.corpus.tokens) // most)) > 1:
        part = text.corpus.subset(np.arange(0, len(text.corpus), step), with_text=False)
        text = NewText(part, text.word_ids, text.cleaning)
    fit = TextFit(model, text)
    for first, last in row_ranges(len(text.corpus), model.parts.k):
        fit.add(first, last, model.part_shares_of(text.between(first, last)))
    return fit.verdict()


def common_words(corpus: Corpus) -> list[str]:
    return [corpus.words[word] for word in np.flatnonzero(corpus.word_status == WordStatus.COMMON)]


def usual_of(model: Model) -> Usual:
    """From some training rows, each scored as if it were unseen."""
    corpus, parts = model.corpus, model.row_parts
    rows = np.flatnonzero((corpus.originals == np.arange(len(corpus))) & ~corpus.excluded)
    wanted = USUAL_CELLS * len(corpus) // max(len(corpus.tokens) * parts.k, 1)
    rows = rows[:: -(-len(rows) // min(max(wanted, LEAST_ROWS), USUAL_ROWS))]
    counts = parts.document_counts.taken(rows).dense()
    alphas = parts.prior[rows].alphas(parts.alpha) if parts.prior else parts.alpha
    theta = posterior_means(counts, parts.samples, alphas * (1e-9 if model.one_topic_each else 1))
    fits = _unseen_fits(model, corpus, rows, theta)
    fits = np.append(fits[~np.isnan(fits)], [0.0] * int(np.isnan(fits).all()))
    poor = np.quantile(fits, row_fit.POOR_SHARE, method="lower")
    return Usual(round(float(fits.mean()), 3), round(float(poor), 3), common_words(corpus))


def _unseen_fits(model: Model, corpus: Corpus, rows: NDArray[np.int64], theta: Floats) -> Floats:
    """With each row's own tokens taken out of the counts, and its rarest words thereby unknown."""
    parts, totals, cleaning = model.parts, model.record.word_counts, model.cleaning
    ids, is_rare = corpus.vocabulary_ids().astype(np.int64), corpus.word_status == WordStatus.RARE
    sizes = parts.word_counts.column_totals() / parts.samples + parts.beta * len(totals)
    least = max(cleaning.min_count or 1, cleaning.min_documents or 1)
    fits, tokens_in_all = np.full(len(rows), np.nan), totals.sum()
    typical = row_fit.typical_frequency(totals)
    for place, row in enumerate(rows.tolist()):
        span = slice(*corpus.offsets[row : row + 2])
        tokens = corpus.tokens[span]
        tokens = tokens if corpus.aside is None else tokens[corpus.aside[span] == 0]
        words, own = np.unique(ids[tokens][ids[tokens] >= 0], return_counts=True)
        if length := own.sum() + is_rare[tokens].sum():
            counts = parts.word_counts.taken(words).dense() / parts.samples
            mine = theta[place] * (counts + parts.beta) / sizes
            mine *= (own / mine.sum(axis=1))[:, None]
            others, left = (counts - mine).clip(0), totals[words] - own
            others *= (left / others.sum(axis=1).clip(1e-9))[:, None]
            likely = (others + parts.beta) / sizes @ theta[place]
            each = likely / (likely + (left / tokens_in_all).clip(typical)) * (left >= least)
            fits[place] = own @ each / length
    return fits


def _wanted(model: Model, words: list[str], common: list[str]) -> NDArray[np.bool_]:
    """The words that the model could have kept."""
    wanted, removed = judge_forms(model.cleaning, words) == WordStatus.KEPT, set(common)
    if not model.cleaning.as_given and not any(map(has_word_marks, model.vocabulary)):
        removed.update(filter(has_word_marks, words))  # as in `NewText.coverage`
    return wanted & ~np.fromiter(map(removed.__contains__, words), bool, len(words))


def _counts_and_rows(
    corpus: Corpus, ids: NDArray[np.int64], rows: NDArray[np.bool_], size: int, span: slice
) -> NDArray[np.int64]:
    """For each id, its tokens in these rows of a span and how many of the rows have it."""
    offsets = corpus.offsets[span.start : span.stop + 1]
    words = ids.take(corpus.tokens[offsets[0] : offsets[-1]])
    owners = np.repeat(np.arange(span.start, span.stop), np.diff(offsets))
    counted = (words >= 0) & rows[owners]
    cells = np.sort(owners[counted] * size + words[counted])
    distinct = cells[np.diff(cells, prepend=-1) > 0] % size
    return np.stack([np.bincount(each, minlength=size) for each in (words[counted], distinct)])
