"""How a model file names the corpus file that holds its documents."""

from __future__ import annotations

import copy
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpu_topics.errors import InputError
from gpu_topics.storage import check_output_path

if TYPE_CHECKING:
    from gpu_topics.corpus import Corpus


@dataclass(frozen=True)
class CorpusLink:
    path: Path
    fingerprint: str
    given: bool  # the user's own file, which is named where it lies and never copied

    @classmethod
    def beside(cls, model_path: Path, corpus: Corpus) -> CorpusLink:
        """The place for a model's own corpus file.

        It is named after its contents, so one model never replaces a file that another needs.
        """
        model_path = model_path.resolve()
        name = f"{model_path.stem}.{corpus.fingerprint[:10]}.corpus"
        return cls(model_path.with_name(name), corpus.fingerprint, given=False)

    @classmethod
    def restore(cls, stored: dict[str, Any], model_path: Path) -> CorpusLink:
        path = Path(os.path.normpath(model_path.resolve().parent / stored["path"]))
        return cls(path, str(stored["fingerprint"]), bool(stored["given"]))

    def stored(self, model_path: Path) -> dict[str, Any]:
        path = self.path
        if path.drive == model_path.resolve().drive:  # Windows has no path between two drives
            path = Path(os.path.relpath(path, model_path.resolve().parent))
        return {"path": path.as_posix(), "fingerprint": self.fingerprint, "given": self.given}

    def open(self) -> Corpus:
        from gpu_topics.corpus import Corpus

        if not os.path.isfile(self.path):
            raise InputError(
                f"This needs the model's documents, but their file {self.path} is missing. "
                "Put it back there. Topics, new text and evaluation work without it."
            )
        corpus = Corpus.load(self.path)
        if corpus.fingerprint != self.fingerprint:
            raise InputError(
                f"{self.path} is no longer the corpus that this model was fitted on. "
                "Put the original file back, or fit again."
            )
        return corpus

    def is_intact(self) -> bool:
        try:
            self.open()
        except InputError:
            return False
        return True

    def check_writable(self, overwrite: bool) -> None:
        if not self.is_intact():
            check_output_path(self.path, overwrite)

    def write(self, corpus: Corpus, overwrite: bool) -> None:
        if not self.is_intact():
            # Saving sets a corpus's path, and later fits would take this file for the user's own.
            copy.copy(corpus).save(self.path, overwrite)
