"""Tells which rows of new input a model already holds, with its corpus or without."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import random_bits
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.passages import Keys, spelling_keys
from gpu_topics.corpus.repeats import COPY_TOKENS
from gpu_topics.storage import arrow
from gpu_topics.text.columns import name_key
from gpu_topics.text.counting import row_spans

RUN = 8  # rows
Mask = NDArray[np.bool_]


def row_keys(corpus: Corpus) -> Keys:
    """A hash of each row's tokens. Model files store what is made from these."""
    words = _mixed(spelling_keys(arrow.string_array(corpus.words)))
    keys = np.zeros(len(corpus), np.uint64)
    for rows in row_spans(corpus.offsets):
        offsets = corpus.offsets[rows.start : rows.stop + 1]
        filled = np.flatnonzero(np.diff(offsets))
        own, starts = (
            words.take(corpus.tokens[offsets[0] : offsets[-1]]),
            offsets[filled] - offsets[0],
        )
        sums = np.add.reduceat(own, starts)
        own *= np.arange(len(own), dtype=np.uint64)
        by_place = np.add.reduceat(own, starts) - sums * starts.astype(np.uint64)
        keys[rows.start + filled] = _mixed(sums) + by_place
    return _mixed(keys)


def _mixed(keys: Keys) -> Keys:
    return random_bits(keys, keys)


def are_long(corpus: Corpus) -> Mask:
    """The rows that no other would equal by chance."""
    return np.diff(corpus.offsets) >= COPY_TOKENS


def row_marks(corpus: Corpus, keys: Keys) -> Keys:
    """Sorted hashes by which these rows are known again, and which a model file may hold.

    A short row could be guessed from a hash of its own, so it is hashed only in runs of rows.
    """
    return np.union1d(keys[are_long(corpus)], _runs(corpus, keys)[1])


def marked_rows(corpus: Corpus, keys: Keys, marks: Keys) -> Mask:
    """The rows that were among those of these `row_marks`."""
    marked = np.isin(keys, marks)
    rows, runs = _runs(corpus, keys)
    marked[rows[np.isin(runs, marks)]] = True
    return marked


def _runs(corpus: Corpus, keys: Keys) -> tuple[NDArray[np.int64], Keys]:
    """The rows and the hash of each run with a short row, unless it could recur by chance."""
    used = np.flatnonzero(~corpus.excluded)
    size = max(1, min(RUN, len(used)))
    rows = used[np.arange(len(used) - size + 1)[:, None] + np.arange(size)]
    rows = rows[~are_long(corpus)[rows].all(axis=1)]
    rows = rows[np.diff(corpus.offsets)[rows].sum(axis=1) >= COPY_TOKENS]
    rows = rows[np.count_nonzero(np.diff(np.sort(keys[rows])), axis=1) >= size // 2]
    return rows, keys[rows] @ _mixed(np.arange(1, size + 1, dtype=np.uint64))


def own_ids(corpus: Corpus, column: str | None = None) -> list[str] | None:
    """Its ids, if they are more than row numbers. `column` has them if it is there."""
    names = {name_key(name): name for name in corpus.rows.column_names[1:]}
    if column and name_key(column) in names:
        return corpus.rows[names[name_key(column)]].to_pylist()
    return corpus.rows["id"].to_pylist() if corpus.receipt().source.id_column else None


def matched_rows(old: Corpus, old_keys: Keys, new: Corpus, new_keys: Keys) -> Mask:
    """The new rows that are old ones again. Each old row answers for one new row.

    With ids on both sides, a row must have the same id and text. Otherwise a long row needs only
    the same text. A short one needs the same metadata too, and counts only if such matches are
    too many to be chance: many people give the same short answer.
    """
    before, after = old_keys.tolist(), _as_tokenised(old, old_keys, new, new_keys)
    ids = own_ids(old), own_ids(new, old.receipt().source.id_column)
    in_use = ~old.excluded, ~new.excluded
    if ids[0] and ids[1]:
        pairs = list(zip(before, ids[0], strict=True)), list(zip(after, ids[1], strict=True))
        return _paired(*pairs, *in_use)
    long = are_long(old), are_long(new)
    matched = _paired(before, after, in_use[0] & long[0], in_use[1] & long[1])
    short = in_use[0] & ~long[0], in_use[1] & ~long[1]
    if not (short[0].any() and short[1].any()):
        return matched
    shared = sorted(set(old.rows.column_names[1:]) & set(new.rows.column_names[1:]))
    earlier, later = (
        list(zip(keys, *(corpus.rows[name].to_pylist() for name in shared), strict=True))
        for keys, corpus in ((before, old), (after, new))
    )
    alike = _paired(earlier, later, *short)
    times = Counter(earlier[row] for row in np.flatnonzero(short[0]).tolist())
    by_chance = short[1].sum() * sum(n for n in times.values() if n > 1) / short[0].sum()
    # Rows that match by chance are scattered, and those of an overlap follow one another.
    in_runs = marked_rows(new, new_keys, row_marks(old, old_keys))
    if alike.sum() == short[0].sum() or alike.sum() > 1.5 * by_chance + 3 * by_chance**0.5:
        return matched | alike
    return matched | _paired(earlier, later, short[0], short[1] & in_runs)


def _paired(old: Sequence[Hashable], new: Sequence[Hashable], from_: Mask, among: Mask) -> Mask:
    left = Counter(old[row] for row in np.flatnonzero(from_).tolist())
    paired = np.zeros(len(new), bool)
    for row in np.flatnonzero(among).tolist():
        if left[new[row]]:
            left[new[row]] -= 1
            paired[row] = True
    return paired


def _as_tokenised(old: Corpus, old_keys: Keys, new: Corpus, new_keys: Keys) -> list[int]:
    """The new rows' keys; but that of an old row with the very same text, if there is one.

    An earlier version may have cut that text into other tokens.
    """
    if not (old.has_text and new.has_text):
        return new_keys.tolist()
    texts, keys = new.texts(0, len(new)), old_keys.tolist()
    wanted, known, left_out = set(texts), {}, old.excluded
    for rows in row_spans(old.offsets):
        for row, text in enumerate(old.texts(rows.start, rows.stop), rows.start):
            if text in wanted and not left_out[row]:
                known[text] = keys[row]
    return list(map(known.get, texts, new_keys.tolist()))
