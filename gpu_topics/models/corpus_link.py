"""How a model names the corpus file that holds its documents, and finds it again."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError
from gpu_topics.storage import check_output_path
from gpu_topics.storage.access import Access


@dataclass(frozen=True)
class CorpusLink:
    path: Path
    fingerprint: str
    given: bool  # the user's own file, which is named where it lies and never copied or removed
    folder: Path | None = None  # the model's, where a corpus that has moved is looked for

    @classmethod
    def beside(cls, model_path: Path, corpus: Corpus) -> CorpusLink:
        """The place for a model's own corpus file.

        It is named after its contents, so one model never replaces a file that another needs.
        """
        model_path = model_path.resolve()
        path = model_path.with_name(model_path.stem + _own_ending(corpus.fingerprint))
        return cls(path, corpus.fingerprint, False, path.parent)

    @classmethod
    def restore(cls, stored: dict[str, Any], model_path: Path) -> CorpusLink:
        folder = model_path.resolve().parent
        path = Path(os.path.normpath(folder / stored["path"]))
        return cls(path, str(stored["fingerprint"]), bool(stored["given"]), folder)

    def stored(self, model_path: Path) -> dict[str, Any]:
        path = self.path
        if path.drive == model_path.resolve().drive:  # Windows has no path between two drives
            path = Path(os.path.relpath(path, model_path.resolve().parent))
        return {"path": path.as_posix(), "fingerprint": self.fingerprint, "given": self.given}

    @property
    def is_named_by_a_fit(self) -> bool:
        return self.path.name.endswith(_own_ending(self.fingerprint))

    def located(self) -> CorpusLink:
        """This link or, if its file is gone, one to the same corpus in the model's folder."""
        if self.folder is None or self.is_intact():
            return self
        for path in files_in(self.folder, ".corpus"):
            if (link := replace(self, path=path)).is_intact():
                # A file under a name of the user's choice is the user's.
                return replace(link, given=self.given or not link.is_named_by_a_fit)
        return self

    def open(self) -> Corpus:
        if not os.path.isfile(self.path):
            raise InputError(
                f"This needs the model's documents, but their file {self.path} is missing. Put it "
                "back there, or in the model's folder. Topics, new text and evaluation work "
                "without it."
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

    def is_there(self) -> bool:
        """Whole or damaged, but not replaced by another corpus."""
        try:
            return Corpus.load(self.path).fingerprint == self.fingerprint
        except InputError:
            return self.path.exists()

    def check_writable(self, overwrite: bool) -> None:
        if not self.is_intact():
            check_output_path(self.path, overwrite)

    def write(self, corpus: Corpus, overwrite: bool, access: Access) -> None:
        """A file that already holds the corpus is only made as private as a new one would be."""
        if not self.is_intact():
            corpus.write(self.path, overwrite, access)
        elif (allowed := (now := Access.of(self.path)) & corpus.access & access) != now:
            allowed.give_to(self.path)


def files_in(folder: Path, likeliest_suffix: str) -> Iterator[Path]:
    """All but the hidden ones, among which are unfinished outputs."""
    names = []
    with suppress(OSError):
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
    names.sort(key=lambda name: (not name.endswith(likeliest_suffix), name))
    return (folder / name for name in names if os.path.isfile(folder / name))


def _own_ending(fingerprint: str) -> str:
    return f".{fingerprint[:10]}.corpus"
