"""A corpus: how it is read, built and stored."""

from gpu_topics.corpus.base import Corpus
from gpu_topics.text.cleaning import Cleaning, WordStatus
from gpu_topics.text.receipt import Receipt

__all__ = ["Cleaning", "Corpus", "Receipt", "WordStatus"]
