"""Texts to vectors, by a sentence-transformers model that the user named."""

import json
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.embeddings.vectors import Maker
from gpu_topics.errors import InputError
from gpu_topics.messages import printable

_PROBE, _SIGNATURE_LENGTH = "Rain fell on the harbour all night.", 16
_TEXTS_AT_ONCE = {"cpu": 256, "cuda": 4096}  # which the model sorts by length
_BATCH = {"cpu": 16, "cuda": 128}
_LONGEST_PART = 512  # tokens; attention's cost grows with the square of this
_SLACK = 1.1  # parts are cut by characters, and most should fit at the first try
_SPACE = re.compile(r"\s")


def check_installed() -> None:
    if find_spec("sentence_transformers") is None:
        raise InputError(
            "Running an embedding model needs the embed extra. Install gpu-topics[embed], or: "
            "pip install sentence-transformers. Or give the vectors, as an array or a .npy file."
        )


def identity(given: Any) -> str | None:
    """What tells this model from others without loading it, if anything does."""
    if not isinstance(given, str | os.PathLike):
        return None
    if not (folder := Path(given).expanduser().resolve()).is_dir():
        return os.fspath(given).removeprefix("sentence-transformers/")
    files = {str(path): path.stat() for path in sorted(folder.glob("*.*")) if path.is_file()}
    return json.dumps([str(folder), *([n, s.st_size, s.st_mtime_ns] for n, s in files.items())])


class Encoder:
    def __init__(self, given: Any, device: str, threads: int | None) -> None:
        self.model, name, self._threads = given, type(given).__name__, threads
        if isinstance(given, str | os.PathLike):
            folder = Path(given).expanduser().resolve()
            # Others may see a model file, and the way to a user's folder is not for them.
            place, name = (str(folder), folder.name) if folder.is_dir() else (str(given),) * 2
            self.model = _loaded(place, identity(given), device)
        self._kind = "cuda" if self.model.device.type == "cuda" else "cpu"
        probe = self._encoded([_PROBE])[0]
        self.dimension = len(probe)
        self.maker = Maker(name, tuple(round(float(x), 4) for x in probe[:_SIGNATURE_LENGTH]))

    def vectors(
        self, texts: Callable[[int, int], list[str]], count: int, advance: Callable[[int], None]
    ) -> NDArray[np.float16]:
        """A text's vector is the mean of its parts', weighted by their tokens; zeros if blank."""
        vectors, step = np.zeros((count, self.dimension), np.float16), _TEXTS_AT_ONCE[self._kind]
        for first in range(0, count, step):
            batch = texts(first, min(first + step, count))
            if distinct := list(dict.fromkeys(text for text in batch if text.strip())):
                owners, parts, tokens = zip(*self._parts(distinct), strict=True)
                sums = np.zeros((len(distinct), self.dimension))
                np.add.at(sums, list(owners), self._encoded(parts) * np.array(tokens)[:, None])
                sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
                found = dict(zip(distinct, sums, strict=True))
                for row, text in enumerate(batch, first):
                    vectors[row] = found.get(text, 0)
            advance(first + len(batch))
        if not np.isfinite(vectors).all():
            raise InputError(f"{self.maker.name} gave vectors with NaN. Choose another model.")
        if self._kind == "cuda":
            import torch

            torch.cuda.empty_cache()  # the fit needs that memory next
        return vectors

    def _parts(self, texts: Sequence[str]) -> Iterator[tuple[int, str, int]]:
        """Each text's number, a part that the model reads whole, and that part's tokens."""
        waiting, tokenizer = list(enumerate(texts)), self.model.tokenizer
        if not callable(tokenizer):  # a table of word vectors, which has no limit
            yield from ((owner, text, 1) for owner, text in waiting)
            return
        prompt = self.model.prompts.get(self.model.default_prompt_name) or ""
        room = min(self.model.max_seq_length or _LONGEST_PART, _LONGEST_PART)
        room = max(room - len(tokenizer(prompt)["input_ids"]), 1)
        while waiting:
            found = tokenizer([t for _, t in waiting], add_special_tokens=False, verbose=False)
            sized, waiting = zip(waiting, map(len, found["input_ids"]), strict=True), []
            for (owner, text), tokens in sized:
                if tokens <= room or len(text) == 1:
                    yield owner, text, max(tokens, 1)
                else:
                    waiting += [(owner, p) for p in _cut(text, math.ceil(_SLACK * tokens / room))]

    def _encoded(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with _torch_threads(self._threads):
            return self.model.encode(
                list(texts),
                batch_size=_BATCH[self._kind],
                normalize_embeddings=True,
                show_progress_bar=False,
            )


def _cut(text: str, count: int) -> list[str]:
    """Parts of about equal length, which end at a space if one is near."""
    size, cuts = len(text) / count, [0]
    for part in range(1, count):
        place = round(part * size)
        space = _SPACE.search(text, place, place + int(size / 4))
        cuts.append(space.start() if space else place)
    parts = (text[first:last] for first, last in zip(cuts, [*cuts[1:], None], strict=True))
    return [part for part in parts if part.strip()]


@lru_cache(1)
def _loaded(place: str, _identity: str | None, device: str) -> Any:
    check_installed()
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    # With "auto", torch takes a GPU that it can use, even where CuPy is not installed.
    on = None if device == "auto" else device if torch.cuda.is_available() else "cpu"
    had_bars = logging.is_progress_bar_enabled()
    if os.path.isdir(place) or _is_downloaded(place):
        logging.disable_progress_bar()
    try:
        return SentenceTransformer(place, device=on, trust_remote_code=False)
    except Exception as error:  # the hub, the disk and each kind of model have their own
        reason = printable(str(error).strip().partition("\n")[0], 300)
        raise InputError(
            f"Cannot load the embedding model {place!r}. Check its name and the network, or give "
            f"a folder that holds the model. The cause: {reason}"
        ) from error
    finally:
        if had_bars:
            logging.enable_progress_bar()


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    name = name if "/" in name else f"sentence-transformers/{name}"
    try:
        return isinstance(try_to_load_from_cache(name, "config.json"), str)
    except ValueError:  # not a name, which loading will say
        return False


@contextmanager
def _torch_threads(threads: int | None) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
