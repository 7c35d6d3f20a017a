"""Writing a model and its corpus, and what becomes of the labels and corpus of one it replaces."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.models.corpus_link import CorpusLink, files_in
from gpu_topics.models.file import FILE_KIND, ModelRecord, read_link, read_model, write_model
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.storage import file_kind
from gpu_topics.storage.access import Access

LEAST_OVERLAP = 0.6  # of two topics' top words, for a label to pass from one to the other
SHOWN_WORDS = 5


def save_model(
    path: Path,
    record: ModelRecord,
    link: CorpusLink,
    corpus: Corpus | None,
    overwrite: bool,
    access: Access,
    runtime: Runtime,
) -> CorpusLink:
    """Write the model, and `corpus` if there is one. Returns the link that the file holds."""
    if not path.exists():
        # The model goes first: it may have cost hours, and the corpus can be made again.
        write_model(path, record, link, overwrite, access)
        try:
            if corpus is not None:
                link.write(corpus, overwrite, access)
        except InputError as error:
            raise InputError(f"{path} is saved, but its corpus is not. {error}") from error
        return link

    # Here the corpus goes first, so that a failure leaves the earlier model and corpus as a pair.
    earlier, is_new = _link_in(path), not link.path.exists()
    if earlier is not None and earlier.path == link.path:
        link = replace(link, given=link.given and earlier.given)
    try:
        if corpus is not None:
            link.write(corpus, overwrite, access & Access.of(path) & _own_access(earlier))
        write_model(path, record, link, overwrite, access)
    except InputError as error:
        if is_new:
            with suppress(OSError):
                link.path.unlink()
        raise InputError(f"{error} The earlier {path} and its corpus are unchanged.") from error
    if earlier is not None and earlier.path != link.path and earlier.is_intact():
        _remove_corpus(earlier, path, runtime)
    return link


def inherited_labels(path: Path, record: ModelRecord) -> tuple[ModelRecord, int, list[str]]:
    """`record` with the labels of the model at `path` on the topics that match and have none.

    Also returns how many labels were carried, and the lost ones with their topics' top words.
    """
    try:
        earlier = read_model(path)[0]
    except InputError:
        return record, 0, []
    labels = list(record.labels) or [""] * record.topic_grouping.k
    missing = {t: label for t, label in enumerate(earlier.labels) if label and label not in labels}
    if not missing:
        return record, 0, []
    # SciPy's optimiser is slow to import, and most saves need none.
    from gpu_topics.evaluation.stability import STABILITY_WORDS, paired

    ids: dict[str, int] = {}  # the two vocabularies may differ
    words = [_top_words(each, STABILITY_WORDS) for each in (earlier, record)]
    count = len(missing)
    topics = [[[ids.setdefault(w, len(ids)) for w in topic] for topic in each] for each in words]
    for old, new, overlap in zip(*paired(*topics), strict=True):
        if old in missing and overlap >= LEAST_OVERLAP and not labels[new]:
            labels[new] = missing.pop(old)
    lost = [f'"{label}" ({" ".join(words[0][t][:SHOWN_WORDS])})' for t, label in missing.items()]
    carried = count - len(lost)
    return replace(record, labels=tuple(labels)) if carried else record, carried, lost


def tell_of_labels(path: Path, carried: int, lost: list[str], runtime: Runtime) -> None:
    if carried:
        runtime.tell(f"Carried {counted(carried, 'label')} of the earlier {path} to like topics.")
    if lost:
        runtime.warn(
            f"Lost {counted(len(lost), 'label')} of the earlier {path}, for want of a like topic "
            f"with no label: {'; '.join(printable(text, 400) for text in lost)}."
        )


def _top_words(record: ModelRecord, n: int) -> list[list[str]]:
    topics = record.topic_grouping.counts(record.estimate).top_words(n)
    return [[record.vocabulary[word] for word in topic] for topic in topics]


def _link_in(path: Path) -> CorpusLink | None:
    try:
        return read_link(path).located()
    except InputError:
        return None


def _own_access(link: CorpusLink | None) -> Access:
    return Access.of(None if link is None or link.given else link.path)


def _remove_corpus(link: CorpusLink, model_path: Path, runtime: Runtime) -> None:
    """Of a model that was replaced. Rows deleted from the input must not live on in it."""
    if link.given or not link.is_named_by_a_fit or link.path.parent != link.folder:
        runtime.tell(f"The earlier model's corpus, {link.path}, is your own file and stays.")
        return
    for other in files_in(link.path.parent, ".topics"):
        if other != model_path.resolve() and _may_need(other, link):
            runtime.warn(f"The earlier corpus, {link.path}, stays because {other.name} needs it.")
            return
    try:
        link.path.unlink()
    except OSError as error:
        runtime.warn(f"The earlier corpus, {link.path}, could not be removed: {error.strerror}.")
    else:
        runtime.tell(f"Removed the earlier model's corpus, {link.path}.")


def _may_need(path: Path, corpus: CorpusLink) -> bool:
    try:
        if file_kind(path) != FILE_KIND:
            return False
        link = read_link(path)
    except InputError:
        return path.suffix == ".topics"  # one that this user or this version cannot read
    if link.fingerprint != corpus.fingerprint:
        return False
    return not link.is_intact() or link.path.samefile(corpus.path)
