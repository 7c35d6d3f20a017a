"""What every fitted model offers, and its file."""

from gpu_topics.model.base import Model, load

__all__ = ["Model", "load"]
