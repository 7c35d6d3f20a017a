"""Large corpora drawn from LDA, with Zipf's word frequencies and log-normal document lengths."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numba
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.corpus.documents import Documents

ZIPF_SHIFT = 3  # Frequency is 1 / (rank + shift): a flatter head, as after stop words are removed.
GENERAL_WORDS = 20  # About this many words are in most topics; rarer words are in fewer.
CONCENTRATION = 3.0  # The sum of alpha.
LENGTH_SIGMA = 0.9
CHUNK_DOCUMENTS = 2048  # Each chunk has its own random stream, whichever thread draws it.
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]


def planted_topics(vocabulary_size: int, topics: int, seed: int = 0) -> sparse.csr_array:
    """The joint probability of topic and word behind `generate`, shape (topics, words)."""
    random = np.random.default_rng([seed, 0])
    ranks = np.arange(vocabulary_size)
    frequency = 1 / (ranks + 1 + ZIPF_SHIFT)
    memberships = 2 + topics * GENERAL_WORDS // (GENERAL_WORDS + ranks)
    word = np.repeat(ranks, memberships)
    share = random.gamma(0.3, size=len(word))
    weight = share / np.bincount(word, share)[word] * frequency[word] / frequency.sum()
    topic = random.integers(topics, size=len(word))
    return sparse.csr_array((weight, (topic, word)), shape=(topics, vocabulary_size))


def generate(
    tokens: int,
    vocabulary_size: int = 100_000,
    topics: int = 100,
    mean_length: float = 200,
    seed: int = 0,
) -> Documents:
    """Exactly `tokens` tokens. Word 0 is the commonest; a small corpus misses some rare words."""
    joint = planted_topics(vocabulary_size, topics, seed)
    cumulative = np.concatenate([[0], np.cumsum(joint.data)])
    offsets = _offsets(tokens, mean_length, np.random.default_rng([seed, 1]))
    words = np.empty(tokens, np.int32)

    def draw_chunk(first: int) -> None:
        chunk = offsets[first : first + CHUNK_DOCUMENTS + 1]
        random = np.random.default_rng([seed, 2, first])
        _draw(words, chunk, cumulative, joint.indptr, joint.indices, random)

    with ThreadPoolExecutor() as pool:
        list(pool.map(draw_chunk, range(0, len(offsets) - 1, CHUNK_DOCUMENTS)))
    return Documents(words, offsets, vocabulary_size)


def _offsets(tokens: int, mean_length: float, random: np.random.Generator) -> NDArray[np.int64]:
    plenty = int(1.2 * tokens / mean_length) + 100
    lengths = mean_length * random.lognormal(-(LENGTH_SIGMA**2) / 2, LENGTH_SIGMA, plenty)
    ends = np.cumsum(np.maximum(1, np.rint(lengths)).astype(np.int64))
    return np.concatenate([[0], ends[ends < tokens], [tokens]])


@numba.njit(nogil=True)
def _draw(
    words: NDArray[np.int32],
    offsets: NDArray[np.int64],
    cumulative: NDArray[np.float64],
    topic_starts: NDArray[np.int64],
    word_of_entry: NDArray[np.int64],
    random: np.random.Generator,
) -> None:
    topic_bounds = cumulative[topic_starts]
    for document in range(len(offsets) - 1):
        tokens = words[offsets[document] : offsets[document + 1]]
        # Polya's urn gives a Dirichlet mixture's topics at a cost that does not grow with k.
        for position in range(len(tokens)):
            earlier = int(random.random() * (position + CONCENTRATION))
            if earlier < position:
                tokens[position] = tokens[earlier]
            else:
                tokens[position] = _choose(topic_bounds, 0, len(topic_bounds) - 1, random.random())
        for position, topic in enumerate(tokens):
            first, last = topic_starts[topic], topic_starts[topic + 1]
            tokens[position] = word_of_entry[_choose(cumulative, first, last, random.random())]


@numba.njit(inline="always")
def _choose(bounds: NDArray[np.float64], first: int, last: int, uniform: float) -> int:
    """An entry from `first` to `last - 1`, where entry i weighs `bounds[i + 1] - bounds[i]`."""
    target = bounds[first] + uniform * (bounds[last] - bounds[first])
    entry, remaining = first, last - first
    while remaining > 1:
        half = remaining // 2
        entry += half * (bounds[entry + half] <= target)
        remaining -= half
    return entry


def made_up_word(number: int) -> str:
    """A different word for each number, of three syllables or more so that it is no stop word."""
    word, syllable = "", 0
    while number or len(word) < 6:
        number, digit = divmod(number, len(SYLLABLES))
        # Adding the last syllable keeps common words from all ending alike.
        syllable = (digit + 5 * syllable + 17) % len(SYLLABLES)
        word += SYLLABLES[syllable]
    return word


@click.command(context_settings={"show_default": True})
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--tokens", type=click.IntRange(1), default=10_000_000)
@click.option("--vocabulary-size", type=click.IntRange(1), default=100_000)
@click.option("--topics", type=click.IntRange(1), default=100)
@click.option("--mean-length", type=click.FloatRange(1), default=200.0)
@click.option("--seed", type=click.IntRange(0), default=0)
def main(
    output: Path, tokens: int, vocabulary_size: int, topics: int, mean_length: float, seed: int
) -> None:
    """Write a generated corpus to OUTPUT as JSON Lines, with the fields id and text."""
    try:
        file = output.open("x", encoding="utf-8")
    except OSError as error:
        raise click.FileError(str(output), error.strerror) from error
    with file:
        documents = generate(tokens, vocabulary_size, topics, mean_length, seed)
        spellings = np.array([made_up_word(word) for word in range(vocabulary_size)], dtype=object)
        for number, words in enumerate(np.split(documents.words, documents.offsets[1:-1])):
            print(json.dumps({"id": str(number), "text": " ".join(spellings[words])}), file=file)
