"""What was done to a model after its fit, as its file records it and a paper would say it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gpu_topics.errors import InputError, whole_number


@dataclass(frozen=True)
class Edit:
    sentence: str  # names topics by their numbers and top words, and never quotes a document
    k: int  # the topics before it
    documents: int  # the rows with shares before it
    moved: Sequence[float] = ()  # by an update, for each of the topics before it


def edit_sentences(edits: Sequence[Edit]) -> list[str]:
    if not edits:
        return []
    return ["The model was then changed, with topics numbered as they were at each step."] + [
        edit.sentence for edit in edits
    ]


def restored_edits(stored: Any) -> tuple[Edit, ...]:
    edits = tuple(Edit(**fields) for fields in stored)
    for edit in edits:
        edit.sentence.encode()  # raises for whatever a terminal or a report could not take
        whole_number("an edit's k", edit.k, 1, 2**16)
        whole_number("an edit's documents", edit.documents, 0, 2**62)
        if not all(type(distance) is float and 0 <= distance <= 1 for distance in edit.moved):
            raise InputError("its edits are impossible")
    return edits
