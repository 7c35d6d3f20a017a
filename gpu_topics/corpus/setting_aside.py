"""Decides which tokens of a corpus are set aside, and gives the receipt its account of them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus import repeats
from gpu_topics.corpus.aside import UNFITTED, Aside, Flags, mark_stop_phrases
from gpu_topics.corpus.passages import Keys, Text, word_keys
from gpu_topics.storage.scratch import Scratch
from gpu_topics.text.cleaning import Cleaning
from gpu_topics.text.counting import Counted, row_spans, spans
from gpu_topics.text.receipt import Passage, Repeats

NO_KEYS: Keys = np.zeros(0, np.uint64)
_LISTED_PASSAGES, _QUOTED_TOKENS = 5, 14


@dataclass(frozen=True)
class SetAside:
    """`arrays` are those of docs/formats.md, and there are none if nothing is set aside."""

    arrays: dict[str, Any] = field(default_factory=dict)
    repeats: Repeats | None = None
    stopped_tokens: int = 0

    @property
    def flags(self) -> Flags | None:
        return self.arrays.get("aside")


def set_aside(
    found: Counted,
    cleaning: Cleaning,
    ordered: bool,
    folder: Path | None = None,
    bracketed: NDArray[np.bool_] | None = None,
    known: Keys = NO_KEYS,
    originals: NDArray[np.int64] | None = None,
    threads: int | None = 1,
) -> SetAside:
    """A part of a corpus is given the whole's boilerplate as `known`, and its `originals`."""
    tokens, breaks, offsets = found.tokens, found.breaks, found.offsets
    if not (ordered and len(tokens)) or (cleaning.keep_repeats and not cleaning.stop_phrases):
        return SetAside()
    flags = (np.empty if folder is None else Scratch(folder).empty)(len(tokens), np.uint8)
    flags[:] = 0
    mark_stop_phrases(flags, found.words, tokens, breaks, offsets, cleaning.stop_phrases, cleaning)
    arrays: dict[str, Any] = {"aside": flags}
    account = None
    if not cleaning.keep_repeats:
        text = Text(tokens, breaks, offsets, word_keys(found.words, cleaning), threads)
        if originals is None:
            originals = repeats.originals_of(text, bracketed)
        keys = repeats.mark_repeats(flags, text, found.counts, originals, known, folder)
        arrays |= {"originals": originals, "boilerplate": keys}
        account = _account(found, text, flags, originals)
    if not flags.any():
        return SetAside()
    stop = Aside.STOP_PHRASE.value
    stopped = sum(np.count_nonzero(flags[span] & stop) for span in spans(len(flags)))
    return SetAside(arrays, account, int(stopped))


def _account(
    found: Counted, text: Text, flags: Flags, originals: NDArray[np.int64]
) -> Repeats | None:
    """Runs of repeated tokens are one passage if they have the same telling words."""
    keys, starts, sizes = [], [], []
    for rows in row_spans(text.offsets):
        offsets = text.offsets[rows.start : rows.stop + 1]
        own = flags[offsets[0] : offsets[-1]] & UNFITTED == Aside.REPEAT.value
        if len(places := np.flatnonzero(own) + offsets[0]):
            opens = np.diff(places, prepend=-2) > 1
            opens |= np.diff(np.searchsorted(offsets, places, "right"), prepend=0) > 0
            firsts = np.flatnonzero(opens)
            keys.append(np.add.reduceat(text.keys.take(text.tokens[places]), firsts))
            starts.append(places[firsts])
            sizes.append(np.diff(firsts, append=len(places)))
    if not keys:
        return None
    start, size = np.concatenate(starts), np.concatenate(sizes)
    _, firsts, groups, counts = np.unique(
        np.concatenate(keys), return_index=True, return_inverse=True, return_counts=True
    )
    totals = np.bincount(groups, size).astype(np.int64)
    passages = [
        Passage(
            _quoted(found, start[firsts[at]], size[firsts[at]]), int(counts[at]), int(totals[at])
        )
        for at in np.lexsort((firsts, -totals, -counts))[:_LISTED_PASSAGES]
    ]
    copies = np.count_nonzero(originals != np.arange(len(originals)))
    return Repeats(int(size.sum()), int(copies), passages)


def _quoted(found: Counted, start: int, size: int) -> str:
    shown = slice(start, start + min(size, _QUOTED_TOKENS))
    words = [found.words[token].as_py() for token in found.tokens[shown].tolist()]
    gaps = [". " if parted else " " for parted in found.breaks[shown][1:].tolist()]
    ending = " ..." * int(size > _QUOTED_TOKENS)
    return "".join(word + gap for word, gap in zip(words, [*gaps, ending], strict=True))
