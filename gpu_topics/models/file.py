"""What a model file holds.

People share models, so the file never holds document text or metadata.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus.file import stored_keys
from gpu_topics.corpus.passages import Keys
from gpu_topics.corpus.setting_aside import NO_KEYS
from gpu_topics.errors import InputError
from gpu_topics.evaluation.row_fit import Usual
from gpu_topics.messages import printable
from gpu_topics.models.corpus_link import CorpusLink
from gpu_topics.models.grouping import Grouping
from gpu_topics.models.history import Edit, restored_edits
from gpu_topics.models.registry import MODELS
from gpu_topics.sampling.effort import SCHEDULE
from gpu_topics.sampling.schedule import MAX_SWEEPS
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.groups import SeedGroup, restored_groups
from gpu_topics.storage import (
    Container,
    PathLike,
    check_replaceable,
    read_container,
    write_container,
)
from gpu_topics.storage.access import UNLIMITED, Access
from gpu_topics.text.cleaning import Cleaning

FILE_KIND = "model"
VERSION = 2
_ESTIMATE = "estimate/"
_OWN_COLUMNS = ("topic", "share", "coherence", "stability", "words", "label")  # of `Model.topics`


@dataclass(frozen=True)
class ModelRecord:
    kind: str
    seed: int
    options: dict[str, Any]
    fitted_on: str  # for the record only: a model is used on any device
    cleaning: Cleaning
    vocabulary: list[str]
    word_counts: NDArray[np.int64]
    document_count: int
    trace: NDArray[np.float64]  # rows of (sweep, log likelihood per token)
    coherence: NDArray[np.float64]
    topic_terms: dict[str, list[list[str]]]
    estimate: TopicCounts
    boilerplate: Keys  # hashes, which quote nothing
    labels: tuple[str, ...] = ()  # one for each topic, or none
    seed_groups: tuple[SeedGroup, ...] = ()
    access: Access = UNLIMITED  # that of the file which this was read from
    chosen: dict[str, int] = field(default_factory=dict)  # for the options that were left open
    stability: NDArray[np.float64] | None = None
    # If given, `estimate` has the parts, and all else here is of the topics that they make up.
    grouping: Grouping | None = None
    edits: tuple[Edit, ...] = ()
    # These two are taken from the corpus when the model is first saved. Older files lack them.
    row_marks: Keys | None = None  # hashes, by which an update knows the rows again
    usual: Usual | None = None

    @property
    def topic_grouping(self) -> Grouping:
        return self.grouping or Grouping(np.arange(self.estimate.k))


_HEADER_TYPES = {
    "kind": str,
    "seed": int,
    "options": dict,
    "fitted_on": str,
    "document_count": int,
    "topic_terms": dict,
}


def check_model_path(path: PathLike, overwrite: bool) -> Path:
    """Raise now if a model could not be saved at `path` later."""
    return check_replaceable(path, FILE_KIND, overwrite)


def write_model(
    path: Path, record: ModelRecord, link: CorpusLink, overwrite: bool, access: Access = UNLIMITED
) -> None:
    estimate_header, estimate_arrays = record.estimate.stored()
    header = {name: getattr(record, name) for name in _HEADER_TYPES}
    header["cleaning"] = record.cleaning.to_dict()
    header["corpus"] = link.stored(path)
    header["estimate"] = estimate_header
    header["labels"] = record.labels
    header["chosen"] = record.chosen
    if record.seed_groups:
        header["seed_words"] = list(map(asdict, record.seed_groups))
    if record.edits:
        header["edits"] = list(map(asdict, record.edits))
        header["grouping"] = record.topic_grouping.topics.tolist()
    if record.usual:
        header["usual"] = asdict(record.usual)
    arrays = {
        "vocabulary": record.vocabulary,
        "word_counts": record.word_counts,
        "boilerplate": record.boilerplate,
        "trace": record.trace,
        "coherence": record.coherence,
        **({"row_marks": record.row_marks} if record.usual else {}),
        **({} if record.stability is None else {"stability": record.stability}),
        **{_ESTIMATE + name: array for name, array in estimate_arrays.items()},
    }
    write_container(path, FILE_KIND, VERSION, header, arrays, overwrite, access)


def read_link(path: Path) -> CorpusLink:
    """Without reading the model's arrays."""
    file = read_container(path, FILE_KIND, VERSION)
    with file.reading("its header"):
        return CorpusLink.restore(file.header["corpus"], file.path)


def read_model(path: PathLike) -> tuple[ModelRecord, CorpusLink]:
    # Every array is read to be checked anyway, and the file is then free to be replaced.
    file = read_container(path, FILE_KIND, VERSION, mapped=False)
    with file.reading("its header"):
        header = {name: file.header[name] for name in _HEADER_TYPES}
        for name, expected in _HEADER_TYPES.items():
            file.require(type(header[name]) is expected, f"{name} has the wrong type")
        with file.blamed():
            cleaning = Cleaning.from_dict(file.header["cleaning"])
        # Raises for what JSON can spell but no terminal or report can take, like half a character.
        shown = [header["fitted_on"], header["topic_terms"], file.header.get("labels")]
        json.dumps(shown, ensure_ascii=False, allow_nan=False).encode()
        link = CorpusLink.restore(file.header["corpus"], file.path)
    estimate, header["options"] = _read_estimate(file, header["kind"])
    with file.reading("its edits"), file.blamed():
        edits = restored_edits(file.header.get("edits", []))
        grouping = Grouping.restore(file.header["grouping"], estimate) if edits else None
        file.require(
            len(edits[-1].moved) <= grouping.k if grouping else True, "its edits are impossible"
        )
    k, size = (grouping or estimate).k, estimate.vocabulary_size
    labels = file.header.get("labels", [])
    file.require(
        isinstance(labels, list)
        and len(labels) in (0, k)
        and all(isinstance(label, str) for label in labels),
        "its labels do not match its topics",
    )
    with file.reading("its seed words"), file.blamed():
        seed_groups = restored_groups(file.header.get("seed_words", []), k)
    with file.reading("its usual fit"), file.blamed():
        usual = Usual.restore(file.header["usual"]) if "usual" in file.header else None
    knows_repeats = "keep_repeats" in file.header["cleaning"]
    record = ModelRecord(
        **header,
        cleaning=cleaning,
        vocabulary=file.strings("vocabulary", size).to_pylist(),
        word_counts=file.array("word_counts", np.int64, (size,)),
        trace=file.array("trace", np.float64, (None, 2)),
        coherence=file.array("coherence", np.float64, (k,)),
        estimate=estimate,
        boilerplate=stored_keys(file, "boilerplate") if knows_repeats else NO_KEYS,
        labels=tuple(labels),
        seed_groups=seed_groups,
        access=Access.of(file.path),
        chosen=file.header.get("chosen", {}),
        stability=file.array("stability", np.float64, (k,)) if "stability" in file else None,
        grouping=grouping,
        edits=edits,
        row_marks=stored_keys(file, "row_marks") if usual else None,
        usual=usual,
    )
    with file.reading("its contents"):
        _check_values(file, record)
    return record, link


def _read_estimate(file: Container, kind: str) -> tuple[TopicCounts, dict[str, Any]]:
    if kind not in MODELS:
        raise InputError(
            f"{file.path} holds a {kind!r} model, which this gpu-topics does not know. "
            "Upgrade gpu-topics to a newer version."
        )
    arrays = {
        name.removeprefix(_ESTIMATE): file[name] for name in file if name.startswith(_ESTIMATE)
    }
    model_class = MODELS[kind].model_class()
    with file.reading("its estimate"), file.blamed():
        estimate = model_class.estimate_class.restore(file.header["estimate"], arrays)
        options = model_class.earlier_options | file.header["options"]
        options = model_class.check_options(estimate.k, options)
    file.require(model_class.options_match(estimate, options), "its options contradict its arrays")
    return estimate, options


def _check_values(file: Container, record: ModelRecord) -> None:
    counts, rows = record.word_counts, record.document_count
    file.require(0 <= record.seed < 2**64, "its seed is out of range")
    file.require(len(set(record.vocabulary)) == len(counts), "its vocabulary repeats a word")
    file.require(
        counts.min() > 0 and counts.sum(dtype=np.float64) < 2**62, "its word counts are impossible"
    )
    sweeps, likelihoods = record.trace.T
    file.require(
        (sweeps == np.rint(sweeps).clip(1, MAX_SWEEPS)).all()
        and (np.diff(sweeps) > 0).all()
        and (np.abs(likelihoods) < 1e30).all(),
        "its trace is impossible",
    )
    file.require((np.abs(record.coherence) <= 1).all(), "its coherence is out of range")
    stability, settings = record.stability, record.options | record.chosen
    file.require(
        stability is None or (abs(stability - 0.5) <= 0.5).all(), "its stability is out of range"
    )
    measured = settings.get("chains", 1) != 1 and "chains" in record.chosen
    file.require(stability is not None or not measured, "its stability is missing")
    file.require(
        record.chosen.keys() <= {"chains", *SCHEDULE}
        and all(type(value) is int and 0 <= value <= MAX_SWEEPS for value in record.chosen.values())
        and all(settings.get(name, 0) is not None for name in SCHEDULE),
        "its chains and sweeps are impossible",
    )
    file.require(
        rows > 0 and record.estimate.rows == rows,
        "its parts disagree on the number of documents",
    )
    for name, topics in record.topic_terms.items():
        file.require(
            name not in _OWN_COLUMNS
            and len(topics) == len(record.coherence)
            and all(isinstance(terms, list) for terms in topics)
            and all(isinstance(term, str) for terms in topics for term in terms),
            f"its {printable(name)} do not match its topics",
        )
