"""A damaged or inconsistent model file is refused by name, or else works in every way."""

import copy
import json
import pickle
import shutil
import zlib

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.backend.base import Backend
from gpu_topics.models.file import VERSION
from gpu_topics.models.registry import MODELS
from gpu_topics.storage import read_container, write_container
from tests.commands import run
from tests.fixtures.answers import NEW_TEXT
from tests.fixtures.write import CORPUS, write_files

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FUZZ = settings(max_examples=60, derandomize=True, deadline=None, database=None)
ODD_VALUES = [
    *(None, True, 0, -1, 1, 2, 33, 2**31, 2**64, 10**400, 0.5, 1e-300, 1e300, np.nan, np.inf),
    *("", "0.5", "flat", "x" * 5000, "\0", "\ud800", [], [0.5], ["a", "b"], [[], []], {}),
    *({"words": [["a"], ["b"]]}, *MODELS),
]
TYPES = "bool uint8 uint16 uint32 uint64 int8 int32 int64 float32 float64".split()  # noqa: SIM905


class Parts:
    """The contents of a model file, to change and then write with the right checksums."""

    def __init__(self, folder, kind):
        file = read_container(folder / f"{kind}.topics", "model", VERSION)
        self.header, self.path = copy.deepcopy(file.header), folder / "changed.topics"
        self.arrays = {
            name: file[name].to_pylist() if name == "vocabulary" else file[name].copy()
            for name in file
        }

    def written(self, version=VERSION):
        write_container(self.path, "model", version, self.header, self.arrays, overwrite=True)
        return self.path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("models"))
    return folder


@pytest.fixture(scope="module", autouse=True)
def checked_launches(folder):
    """Twins read through pointers, where a wrong index would go unnoticed; so look beforehand."""
    launch = Backend.launch

    def checked(backend, kernel, items, cost, **arguments):
        if items and kernel in PRECONDITIONS:
            PRECONDITIONS[kernel](**arguments)
        launch(backend, kernel, items, cost, **arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Backend, "launch", checked)
        yield


def assert_below(indexes, limit):
    assert ((indexes >= 0) & (indexes < limit)).all()


def words_have_rows(words, phi, topics, scale, **_):
    assert_below(words, len(phi))
    assert_below(topics, np.count_nonzero(scale))
    assert np.isfinite(phi).all()


def pairs_have_rows(words, base, inverses, start_symbol, links, cells, width, **_):
    assert_below(words, len(base))
    assert len(inverses) == start_symbol + 1 == len(base) + 1
    assert_below((links & 0xFFFFFFFF) // 2 + width - 1, cells.size)
    assert cells.min() >= 0 and np.isfinite(base).all() and np.isfinite(inverses).all()


def phrases_have_prefixes(starts, ends, longest, prefix, lengths, counts, **_):
    for start, end in zip(starts, ends, strict=True):
        assert_below(longest[start:end], len(counts))
        assert (np.diff(lengths[longest[start:end]].astype(int)) >= -1).all()
    assert_below(prefix[lengths > 1], len(counts))
    assert (lengths[prefix[lengths > 1]] == lengths[lengths > 1] - 1).all()


PRECONDITIONS = {
    "sample_lda": words_have_rows,
    "sample_window": pairs_have_rows,
    "merge_neighbours": phrases_have_prefixes,
}


def assert_shares(table):
    rows = table[~np.isnan(table).all(axis=1)]
    assert (rows >= 0).all()
    np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-6)


def use(model):
    assert_shares(model.topic_word)
    assert_shares(model.doc_topic)
    assert_shares(model.transform(NEW_TEXT))
    records = model.topic_records()
    assert [record["topic"] for record in records] == list(range(model.k))
    assert all(set(record["words"]) <= set(model.vocabulary) for record in records)
    json.dumps([records, model.notes()], allow_nan=False, ensure_ascii=False).encode()
    assert json.loads(json.dumps(model.info(), allow_nan=False))["tokens"] > 0
    assert (model.trace["sweep"] > 0).all()
    if hasattr(model, "alpha"):
        assert 0 < model.perplexity(NEW_TEXT) < np.inf
        assert np.isfinite(model.next_word(NEW_TEXT[0])).all()
    if hasattr(model, "pairs"):
        assert model.info()["window"] == len(model.gamma)
        assert_shares(model.lag_shares[None])
        assert np.isfinite(model.pairs()["probability"]).all()
    assert len(model.documents()) == len(model.doc_topic)


def outcome(path):
    try:
        model = gt.load(path, device="cpu", threads=1)
    except gt.InputError as error:
        assert path.name in str(error)
        return "refused"
    try:
        use(model)
    except gt.InputError:
        return "explained"  # such as a corpus file that is missing
    return "works"


def fields_of(value):
    """Each field of a header at any depth, as its holder and its key; of a list, the first."""
    keys = list(value) if isinstance(value, dict) else [0] if value and type(value) is list else []
    for key in keys:
        yield value, key
        yield from fields_of(value[key])


def extremes_of(array):
    if array.dtype.kind == "f":
        limits = np.finfo(array.dtype)
        return [0, -1, limits.tiny, limits.max, np.nan, np.inf]
    limits, largest = np.iinfo(array.dtype), int(array.max())
    near = [0, 1, -1, largest, largest + 1, limits.min, limits.max]
    return [value for value in near if limits.min <= value <= limits.max]


def changed_array(draw, array):
    if isinstance(array, list):
        return draw(st.sampled_from([array[1:], array[::-1], array[:1] + array[:-1], np.ones(3)]))
    how = draw(st.sampled_from(["cell", "cell", "cell", "all", "wide", "type", "shape", "order"]))
    if not array.size:
        return np.ones((1, *array.shape[1:]))
    if how == "type":
        with np.errstate(all="ignore"):
            return array.astype(draw(st.sampled_from(TYPES)))
    if how == "shape":
        grown, first = np.concatenate([array, array[-1:]]), array.ravel()[:1].reshape(())
        shapes = [array[1:], array[:-1], array[:0], grown, array[:, None], first, ["text"]]
        return draw(st.sampled_from(shapes))
    if how == "order":
        return np.random.default_rng(draw(st.integers(0, 99))).permutation(array)
    array = array.astype(f"{array.dtype.kind}8") if how == "wide" else array.copy()
    place = slice(None) if how == "all" else draw(st.integers(0, array.size - 1))
    array.reshape(-1)[place] = draw(st.sampled_from(extremes_of(array)))
    return array


@pytest.mark.parametrize("kind", MODELS)
def test_a_rewritten_file_works_and_one_without_any_array_is_refused(folder, kind):
    assert outcome(Parts(folder, kind).written()) == "works"
    for name in Parts(folder, kind).arrays:
        parts = Parts(folder, kind)
        del parts.arrays[name]
        optional = name == "stability" and "chains" not in parts.header["chosen"]
        assert outcome(parts.written()) == ("works" if optional else "refused"), name


@pytest.mark.parametrize("kind", MODELS)
@settings(FUZZ, max_examples=15)
@given(
    rows=st.lists(st.lists(st.sampled_from("abcd"), max_size=8), min_size=1).filter(any),
    k=st.integers(1, 16),
    prior=st.sampled_from([1e-6, 1e6, None]),
    flat=st.booleans(),
)
def test_no_check_refuses_what_a_fit_wrote(folder, kind, rows, k, prior, flat):
    wanted = {"sweeps": 22, "alpha": prior, "beta": prior, "gamma": prior}
    wanted |= {"prior": "flat", "grouping": "hamming"} if flat else {"strength": prior}
    options = {option.name: wanted.get(option.name) for option in MODELS[kind].options}
    path = folder / "fitted.topics"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"{__name__}.PRECONDITIONS", {})  # which are those of inference
        gt.fit(rows, k, kind, device="cpu", output=path, overwrite=True, **options)
    assert len(gt.load(path).documents()) == len(rows)


@pytest.mark.parametrize("kind", MODELS)
@FUZZ
@given(st.data())
def test_changed_arrays(folder, kind, data):
    parts = Parts(folder, kind)
    names = st.lists(st.sampled_from(list(parts.arrays)), min_size=1, max_size=2, unique=True)
    for name in data.draw(names):
        parts.arrays[name] = changed_array(data.draw, parts.arrays[name])
    outcome(parts.written())


@pytest.mark.parametrize("kind", MODELS)
@FUZZ
@given(st.data())
def test_changed_headers(folder, kind, data):
    parts = Parts(folder, kind)
    fields = list(fields_of(parts.header))
    holder, key = fields[data.draw(st.integers(0, len(fields) - 1))]
    if (value := data.draw(st.sampled_from([*ODD_VALUES, ...]))) is ...:
        del holder[key]
    else:
        holder[key] = value
    outcome(parts.written())


@pytest.mark.parametrize("kind", MODELS)
def test_cut_files_are_refused_and_changed_bytes_never_change_an_answer(folder, kind):
    original, path = folder / f"{kind}.topics", folder / "changed.topics"
    content, random = original.read_bytes(), np.random.default_rng(0)
    for size in (0, 5, 6, len(content) - 1, *random.integers(len(content), size=30)):
        path.write_bytes(content[:size])
        assert outcome(path) == "refused"
    expected = gt.load(original, device="cpu").transform(NEW_TEXT)
    for place in random.integers(len(content), size=50):
        damaged = bytearray(content)
        damaged[place] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        if outcome(path) != "refused":  # padding, or Arrow's spare copy of the schema
            np.testing.assert_array_equal(gt.load(path, device="cpu").transform(NEW_TEXT), expected)


def reversed_part(array, first, last):
    array[first:last] = array[first:last][::-1].copy()


CONTRADICTIONS = {
    "no token in any topic": ("lda", lambda h, a: a["word_counts"].fill(0)),
    "a topic beyond k": ("lda", lambda h, a: a["document_columns"].fill(2)),
    "another window": ("window", lambda h, a: h["options"].update(window=4)),
    "another prior": ("window", lambda h, a: h["options"].update(prior="flat")),
    "every pair": ("window", lambda h, a: h["options"].update(min_pair_documents=1)),
    "a context beyond the words": ("window", lambda h, a: a["pair_contexts"].fill(255)),
    "pairs out of order": ("bigram", lambda h, a: reversed_part(a["pair_contexts"], 0, None)),
    "a loop of phrases": (
        "phrase-lda",
        lambda h, a: a["phrase_prefix"].put(-1, a["phrase_starts"][-1] - 1),
    ),
    "phrases out of order": (
        "phrase-lda",
        lambda h, a: reversed_part(a["phrase_prefix"], *a["phrase_starts"][1:3]),
    ),
    "a document in two groups": ("phrase-groups", lambda h, a: a["document_offsets"].put(1, 0)),
}


@pytest.mark.parametrize(("kind", "change"), CONTRADICTIONS.values(), ids=CONTRADICTIONS)
def test_contradictions_are_refused(folder, kind, change):
    parts = Parts(folder, kind)
    change(parts.header, {name.removeprefix("estimate/"): a for name, a in parts.arrays.items()})
    with pytest.raises(gt.InputError, match="changed.topics is damaged"):
        gt.load(parts.written())


def test_a_model_of_more_documents_than_its_corpus_says_so(folder):
    parts = Parts(folder, "lda")
    parts.header["document_count"] += 1
    offsets = parts.arrays["estimate/document_offsets"]
    parts.arrays["estimate/document_offsets"] = np.append(offsets, offsets[-1])
    with pytest.raises(gt.InputError, match="does not match"):
        gt.load(parts.written()).documents()


@pytest.mark.parametrize("kind", MODELS)
def test_a_newer_version_asks_for_an_upgrade(folder, kind):
    path = Parts(folder, kind).written(VERSION + 1)
    assert "Upgrade gpu-topics" in run(["topics", str(path)], status=1).stderr


@pytest.mark.parametrize("version", [0, -1, "1", None, 0.5, [1]])
def test_an_impossible_version_is_damage(folder, version):
    with pytest.raises(gt.InputError, match="damaged"):
        gt.load(Parts(folder, "lda").written(version))


def write_arrow(path, manifest=None):
    metadata = manifest and {"gpu_topics": manifest, "gpu_topics_crc32": str(zlib.crc32(manifest))}
    table = pa.table({"word": ["whale"]}, metadata=metadata)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes(pickle.dumps({"k": 2})), "not a gpu-topics model"),
        (write_arrow, "not a gpu-topics model"),
        (lambda path: write_arrow(path, b"[]"), "damaged"),
        (lambda path: write_arrow(path, b"[" * 100_000), "damaged"),
        (lambda path: path.mkdir(), "Cannot read"),
    ],
)
def test_foreign_files_are_named_as_such(tmp_path, write, message):
    write(path := tmp_path / "other.topics")
    assert message in run(["topics", str(path)], status=1).stderr


def test_a_corpus_is_not_taken_for_a_model(folder, tmp_path):
    with pytest.raises(gt.InputError, match="corpus file, but a model"):
        gt.load(shutil.copy(folder / CORPUS, tmp_path / "notes.topics"))
