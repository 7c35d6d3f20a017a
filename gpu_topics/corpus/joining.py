"""A model's corpus with new rows after it.

What the model counted stays as it was: old rows keep their tokens and repeats, and old words
their status. Only words that were rare or unseen are judged again, on all the rows.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.aside import UNFITTED, Aside, mark
from gpu_topics.corpus.building import assembled, with_fingerprint
from gpu_topics.corpus.passages import Keys
from gpu_topics.corpus.row_keys import are_long, own_ids, row_keys
from gpu_topics.corpus.setting_aside import NO_KEYS, SetAside, set_aside
from gpu_topics.embeddings.vectors import Embeddings
from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text.cleaning import (
    WordStatus,
    first_forms,
    judge_words,
    stemmable,
)
from gpu_topics.text.columns import name_key, row_numbers
from gpu_topics.text.counting import Counted, ranked, spans
from gpu_topics.text.originals import Originals, OriginalsBuilder, compress
from gpu_topics.text.receipt import Repeats
from gpu_topics.text.word_ids import WordIds


@dataclass(frozen=True)
class Known:
    """What a model knows of words, without its corpus."""

    vocabulary: WordIds
    common_words: Sequence[str]  # which `max_share` removed
    boilerplate: Keys


@dataclass(frozen=True)
class Joined:
    corpus: Corpus  # its vocabulary has all the known words, even those that no row has
    added: Corpus  # the new rows alone, with the same words and repeats; it is never saved


def join(old: Corpus | None, new: Corpus, known: Known, old_keys: Keys) -> Joined:
    """`old_keys` are the `row_keys` of the old rows, of which there may be none."""
    if old is not None and old.ordered and not new.ordered:
        raise InputError(
            "The model's documents are text, and the new ones only counts of words, so one corpus "
            "cannot hold both. Give the new documents as text."
        )
    cleaning, parts = known.vocabulary.cleaning, [new] if old is None else [old, new]
    first, ordered = sum(map(len, parts[:-1])), all(part.ordered for part in parts)
    found = _counted(parts, [*known.vocabulary, *known.common_words])
    own = _rows_from(found, first)
    own_aside, copied = _new_repeats(own, new, known, old, old_keys)
    aside = own_aside if old is None else _joined_repeats(old, own_aside, copied)
    status, heads = _judged(found, aside, first, old, known)
    table, source = _table(old, new), parts[0].receipt().source

    def corpus(found: Counted, table: pa.Table, aside: SetAside, excluded: Any) -> Any:
        about = table, replace(source, notes=[]), cleaning, ordered, aside, excluded
        header, arrays = assembled(found, status.copy(), heads, *about)
        return header, arrays | {"word_status": status}

    added = Corpus(*with_fingerprint(*corpus(own, table[first:], own_aside, None)))
    header, arrays = corpus(found, table, aside, np.concatenate([p.excluded for p in parts]))
    if any(part.has_text for part in parts):
        arrays |= _texts(parts)
    # What it was made from settles its content, and is much quicker to hash.
    made_from = [part.fingerprint for part in parts] + [added.fingerprint]
    header["fingerprint"] = hashlib.sha256(" ".join(made_from).encode()).hexdigest()
    joined = Corpus(header, arrays)
    joined.access = added.access = parts[0].access & new.access
    vectors = new.embeddings
    if old is not None and vectors is not None:
        vectors = Embeddings.joined(old.embeddings, vectors)
    return Joined(joined.with_embeddings(vectors), added.with_embeddings(new.embeddings))


def _counted(parts: Sequence[Corpus], more_words: list[str]) -> Counted:
    """The tokens of all parts, with one list of words by falling frequency."""
    lists = [*(part._arrays["words"] for part in parts), arrow.string_array(more_words)]
    words, ids = arrow.dictionary_encoded(pa.concat_arrays(lists))
    own_words = np.split(ids, np.cumsum([len(each) for each in lists])[:-1])
    counts = np.zeros(len(words), np.int64)
    for part, own in zip(parts, own_words, strict=False):
        counts[own] += part.word_counts
    order = ranked(words, counts)
    ranks = np.argsort(order).astype(np.int32)
    tokens = [ranks[own].take(part.tokens) for part, own in zip(parts, own_words, strict=False)]
    return Counted(
        words=words.take(arrow.number_array(order)),
        counts=counts[order],
        document_counts=counts[:0],
        tokens=np.concatenate(tokens),
        breaks=np.concatenate([part.breaks for part in parts]),
        offsets=arrow.offsets_from(np.concatenate([np.diff(part.offsets) for part in parts])),
        links=sum(part.receipt().links for part in parts),
    )


def _rows_from(found: Counted, first: int) -> Counted:
    start = found.offsets[first]
    tokens, offsets = found.tokens[start:], found.offsets[first:] - start
    counts = np.bincount(tokens, minlength=len(found.counts))
    return replace(
        found, tokens=tokens, breaks=found.breaks[start:], offsets=offsets, counts=counts
    )


def _new_repeats(
    own: Counted, new: Corpus, known: Known, old: Corpus | None, old_keys: Keys
) -> tuple[SetAside, NDArray[np.int64]]:
    """What the new rows set aside; and for each, the old row that it is a copy of, or -1.

    Old rows are not searched for passages, so that the time depends on the new rows alone.
    """
    cleaning, copied = known.vocabulary.cleaning, np.full(len(new), -1)
    originals = new.originals if new.cleaning == cleaning else None
    aside = set_aside(own, cleaning, new.ordered, known=known.boilerplate, originals=originals)
    flags = np.zeros(len(own.tokens), np.uint8) if aside.flags is None else aside.flags
    arrays: dict[str, Any] = {"aside": flags, "originals": np.arange(len(new)), **aside.arrays}
    arrays["boilerplate"] = np.union1d(known.boilerplate, arrays.get("boilerplate", NO_KEYS))
    if old is not None and not cleaning.keep_repeats:
        keys, order = row_keys(new), np.argsort(old_keys, kind="stable")
        rows = order[np.searchsorted(old_keys[order], keys).clip(max=len(order) - 1)]
        copies = np.flatnonzero((old_keys[rows] == keys) & are_long(new))
        copied[copies] = old.originals[rows[copies]]
        mark(flags, own.offsets[copies], own.offsets[copies + 1], Aside.REPEAT)
    return replace(aside, arrays=arrays), copied


def _joined_repeats(old: Corpus, own: SetAside, copied: NDArray[np.int64]) -> SetAside:
    earlier = np.zeros(len(old.tokens), np.uint8) if old.aside is None else old.aside
    flags, within = np.append(earlier, own.arrays["aside"]), own.arrays["originals"]
    originals = np.append(
        old.originals, np.where(copied < 0, np.arange(len(within)) + len(old), copied)[within]
    )
    passages = [p for each in (old.receipt().repeats, own.repeats) if each for p in each.passages]
    repeats = Repeats(
        int(np.count_nonzero(flags & UNFITTED == Aside.REPEAT.value)),
        int(np.count_nonzero(originals != np.arange(len(originals)))),
        sorted(passages, key=lambda passage: -passage.repeats)[:5],
    )
    arrays = own.arrays | {"aside": flags, "originals": originals}
    stopped = int(np.count_nonzero(flags & Aside.STOP_PHRASE.value))
    return SetAside(arrays, repeats if repeats.tokens else None, stopped)


def _judged(
    found: Counted, aside: SetAside, first: int, old: Corpus | None, known: Known
) -> tuple[NDArray[np.uint8], NDArray[np.int32] | None]:
    """Each word's status and, with stemming, the form that stands for it: a known one if any."""
    cleaning, words = known.vocabulary.cleaning, found.words.to_pylist()
    is_known = np.fromiter(map(known.vocabulary.__contains__, words), bool, len(words))
    common = set(known.common_words)
    heads = np.arange(len(words), dtype=np.int32)
    if cleaning.stem:
        order = np.argsort(~is_known, kind="stable")
        listed = [words[word] for word in order.tolist()]
        heads[order] = order[
            first_forms(listed, stemmable(cleaning, listed), str(cleaning.language))
        ]
        heads[is_known] = np.flatnonzero(is_known)
    status = np.full(len(words), WordStatus.RARE, np.uint8)
    if old is not None:
        status[arrow.numbers_of(pc.index_in(old._arrays["words"], found.words), np.int32)] = (
            old.word_status
        )
    flags, start = aside.arrays["aside"], found.offsets[first]
    in_new = np.zeros(len(words), bool)
    in_new[heads[found.tokens[start:][flags[start:] & UNFITTED == 0]]] = True
    status[[word in common for word in words]] = WordStatus.COMMON
    unseen = np.zeros(len(words), bool)
    unseen[found.tokens[start:]] = True
    status[is_known] = WordStatus.KEPT
    is_open = (status[heads] == WordStatus.RARE.value) & (unseen | in_new)
    counts, holders = _frequencies(found, flags, np.where(is_open[heads], heads, -1))
    ids = np.flatnonzero(is_open)
    used = aside.arrays["originals"] == np.arange(len(found.offsets) - 1)
    documents = int(np.count_nonzero(np.diff(found.offsets)[used]))
    chosen = [words[word] for word in ids.tolist()]
    judged, _ = judge_words(cleaning, chosen, counts[ids], holders[ids], documents)
    judged[(judged == WordStatus.KEPT.value) & ~in_new[ids]] = WordStatus.RARE
    status[ids] = judged
    return status[heads], heads if cleaning.stem else None


def _frequencies(
    found: Counted, flags: NDArray[np.uint8], ids: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The counted tokens and the documents of each of the `ids`; a word with -1 is passed over."""
    places = places_of(found.tokens, ids >= 0)
    places = places[flags[places] & UNFITTED == 0]
    words, size = ids[found.tokens[places]], len(ids)
    cells = np.unique(np.searchsorted(found.offsets, places, "right") * size + words)
    return np.bincount(words, minlength=size), np.bincount(cells % size, minlength=size)


def places_of(tokens: NDArray[np.int32], words: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Where the tokens of these words stand."""
    parts = (np.flatnonzero(words.take(tokens[span])) + span.start for span in spans(len(tokens)))
    return np.concatenate([np.zeros(0, np.int64), *parts])


def _table(old: Corpus | None, new: Corpus) -> pa.Table:
    """A column that one side lacks is blank there. Rows without ids count on from the old."""
    if old is None:
        return new.rows
    id_column = old.receipt().source.id_column
    ids = own_ids(new, id_column)
    own = row_numbers(len(old), len(new)) if ids is None else arrow.string_array(ids)
    spelled = {name_key(name): name for name in old.rows.column_names}
    later: dict[str, Any] = {"id": own}
    for name in new.rows.column_names[1:]:
        like = name if name in old.rows.column_names else spelled.get(name_key(name), name)
        if name_key(name) != name_key(id_column or "id"):
            later[name if like in later else like] = new.rows[name].combine_chunks()
    earlier = {name: old.rows[name].combine_chunks() for name in old.rows.column_names}

    def cells(columns: Mapping[str, pa.Array], name: str) -> pa.Array:
        return columns[name] if name in columns else arrow.string_array([""] * len(columns["id"]))

    names = list(earlier | later)
    columns = [pa.concat_arrays([cells(earlier, name), cells(later, name)]) for name in names]
    return pa.Table.from_arrays(columns, names=names)


def _texts(parts: Sequence[Corpus]) -> dict[str, NDArray[Any]]:
    """The compressed text of each part in turn, with its tokens for a part that has none."""
    stores = []
    for part in parts:
        if part.has_text:
            stores.append(Originals(*(part._arrays[f"text_{f.name}"] for f in fields(Originals))))
        else:
            builder, texts = OriginalsBuilder(), arrow.string_array(part.texts(0, len(part)))
            builder.add(texts, compress(texts))
            stores.append(builder.finish())
    arrays = {"text_frames": np.concatenate([store.frames for store in stores])}
    for name in "frame_offsets", "block_offsets", "row_offsets":
        sizes = np.concatenate([np.diff(getattr(store, name)) for store in stores])
        arrays[f"text_{name}"] = arrow.offsets_from(sizes)
    return arrays
