"""Fast, reproducible topic models on CUDA GPUs and CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gpu_topics.errors import DeviceError, InputError, TopicsError

if TYPE_CHECKING:
    from gpu_topics.analysis.choose_k import choose_k
    from gpu_topics.corpus import Corpus
    from gpu_topics.interop.transformer import TopicTransformer as TopicTransformer
    from gpu_topics.models.base import Model, load
    from gpu_topics.models.fit import fit
    from gpu_topics.phrases.graph import PhraseGraph, mine_phrases

# Imported on first use, so that `gpu-topics --help` does not wait for NumPy or pandas.
_MODULES = {
    "Corpus": "corpus",
    "Model": "models.base",
    "PhraseGraph": "phrases.graph",
    "choose_k": "analysis.choose_k",
    "TopicTransformer": "interop.transformer",  # not in __all__: it needs scikit-learn
    "fit": "models.fit",
    "load": "models.base",
    "mine_phrases": "phrases.graph",
}

__all__ = [
    "Corpus",
    "DeviceError",
    "InputError",
    "Model",
    "PhraseGraph",
    "TopicsError",
    "choose_k",
    "fit",
    "load",
    "mine_phrases",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("gpu-topics")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
