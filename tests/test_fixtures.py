"""Files of every format version open whole, and give the answers recorded when they were made."""

import json

import numpy as np
import pytest

from gpu_topics.kinds import KINDS
from gpu_topics.storage import file_kind, read_container
from tests.fixtures.write import (
    CORPUS,
    CURRENT,
    FIXTURES,
    NOTES,
    answers_of,
    answers_path,
    stored_files,
    write_files,
)

# A later sampler may draw other numbers for new text; it may not reach other conclusions.
TOLERANCES = {"numbers": {"rtol": 1e-4, "atol": 1e-9}, "sampled": {"atol": 0.1}}
FORMATS_PAGE = FIXTURES.parents[1] / "docs" / "formats.md"


def opened(path):
    return read_container(path, file_kind(path), newest_version=2**31)


@pytest.mark.parametrize("path", stored_files(FIXTURES), ids=lambda p: f"{p.parent.name}/{p.name}")
def test_a_stored_file_gives_its_recorded_answers(path):
    file = opened(path)
    for name in file:
        assert file[name] is not None  # which checks its checksum
    recorded, found = json.loads(answers_path(path).read_text("utf-8")), answers_of(path)
    if file.kind == "corpus":
        assert {name: found[name] for name in recorded} == recorded
        return
    assert {name: found["exact"][name] for name in recorded["exact"]} == recorded["exact"]
    for group, tolerance in TOLERANCES.items():
        for name, values in recorded[group].items():
            pair = np.array(found[group][name], float), np.array(values, float)
            np.testing.assert_allclose(*pair, **tolerance, err_msg=name)


def test_the_stored_corpus_holds_the_text_that_it_was_made_from():
    assert answers_of(CURRENT / CORPUS)["texts"] == sum(NOTES.values(), [])


def parts_of(path):
    """The names of a file's arrays, and of its header's fields two levels down."""
    file = opened(path)
    inner = {f"{k}/{name}" for k, v in file.header.items() if isinstance(v, dict) for name in v}
    return {*file, *file.header, *inner}


def test_todays_formats_have_fixtures_with_the_same_parts(tmp_path):
    write_files(tmp_path)
    for path in stored_files(tmp_path):
        assert parts_of(path) == parts_of(CURRENT / path.name), "See tests/fixtures/write.py"


@pytest.mark.parametrize("kind", KINDS)
def test_every_part_of_a_model_file_is_documented(kind):
    page = FORMATS_PAGE.read_text("utf-8")
    names = {part.rpartition("/")[2] for part in parts_of(CURRENT / f"{kind}.topics")}
    assert sorted(name for name in names if f"`{name}`" not in page) == []
