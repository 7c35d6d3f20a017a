"""Groups the forms of a word. Stems are only keys: a group is shown as its commonest form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError


def stemmer_for(language: str) -> Any:
    """Snowball's stemmer for the first of these languages. One serves one thread at a time."""
    from Stemmer import Stemmer

    code = language.split(",")[0]
    try:
        return Stemmer(code, 0)
    except (KeyError, UnicodeError) as error:
        raise InputError(
            f"There is no stemmer for the language {code!r}. Name the text's language with "
            "--language, or leave out --stem (language= and stem= in Python)."
        ) from error


def first_forms(
    words: Sequence[str], members: NDArray[np.bool_], language: str
) -> NDArray[np.int32]:
    """For each of `members`, the first member with its stem. Any other word stands for itself."""
    heads = np.arange(len(words), dtype=np.int32)
    ids = np.flatnonzero(members).tolist()
    stems = stemmer_for(language).stemWords([words[word] for word in ids])
    first: dict[str, int] = {}
    heads[members] = list(map(first.setdefault, stems, ids))
    return heads
