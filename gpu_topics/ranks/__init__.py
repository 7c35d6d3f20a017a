"""The processes that share a fit: one alone, or those that an MPI launcher started."""

from .base import Ranks
from .launch import launched_ranks

__all__ = ["Ranks", "launched_ranks"]
