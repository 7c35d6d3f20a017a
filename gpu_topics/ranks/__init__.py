"""The processes that share a fit: one alone, or those that an MPI launcher started."""

from gpu_topics.ranks.base import Ranks
from gpu_topics.ranks.launch import launched_ranks

__all__ = ["Ranks", "launched_ranks"]
