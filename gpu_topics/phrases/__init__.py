"""Frequent word sequences: mining them, their graph, and ranking them for topics."""

MAX_LENGTH_LIMIT = 1000

LONGEST_SHARED = 6  # words in a phrase that a model file holds
# Mining must look this far to tell such a phrase from a piece of a long passage.
SEARCHED_LENGTH = LONGEST_SHARED + 2
