import os

import numpy as np
import pyarrow as pa
import pytest

from gpu_topics.errors import InputError
from gpu_topics.storage import (
    atomic_output,
    check_output_path,
    file_kind,
    read_container,
    write_container,
)

HEADER = {"k": 3, "name": "é"}
ARRAYS = {
    "matrix": np.arange(12, dtype=np.float32).reshape(3, 4).T,
    "flags": np.array([True, False]),
    "none": np.zeros((0, 3), np.int64),
    "words": ["a", "", "北京"],
}


@pytest.fixture
def path(tmp_path):
    write_container(tmp_path / "file", "model", 1, HEADER, ARRAYS)
    return tmp_path / "file"


def assert_intact(path):
    file = read_container(path, "model")
    assert (file.header, file.strings("words").to_pylist()) == (HEADER, ARRAYS["words"])
    for name in ("matrix", "flags", "none"):
        np.testing.assert_array_equal(file[name], ARRAYS[name], strict=True)


def test_round_trip(path):
    assert_intact(path)
    assert file_kind(path) == "model"
    assert not read_container(path, "model")["matrix"].flags.owndata


def test_any_arrow_reader_opens_the_file(path):
    assert pa.ipc.open_file(path).read_all()["words"].to_pylist() == [ARRAYS["words"]]


def test_foreign_and_newer_files(path, tmp_path):
    with pytest.raises(InputError, match="model file, but a corpus file"):
        read_container(path, "corpus")
    write_container(tmp_path / "newer", "model", 2, HEADER, ARRAYS)
    with pytest.raises(InputError, match="Upgrade"):
        read_container(tmp_path / "newer", "model")
    (tmp_path / "text").write_text("hello")
    pa.ipc.new_file(tmp_path / "arrow", pa.schema([("a", pa.int8())])).close()
    for name in ("text", "arrow"):
        assert file_kind(tmp_path / name) is None
        with pytest.raises(InputError, match="not a gpu-topics model"):
            read_container(tmp_path / name, "model")


def test_truncated_files(path, tmp_path):
    content = path.read_bytes()
    for length in range(8, len(content), 97):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(InputError, match="truncated"):
            read_container(tmp_path / "cut", "model")


def test_a_changed_byte_is_harmless_or_reported(path, tmp_path):
    content, reported = path.read_bytes(), 0
    for position in range(0, len(content), 3):
        changed = bytearray(content)
        changed[position] ^= 0x11
        (tmp_path / str(position)).write_bytes(changed)
        try:
            assert_intact(tmp_path / str(position))
        except InputError:
            reported += 1
    assert reported > 100


def test_bad_outputs_are_found_early(path, tmp_path):
    for target, message in [(path, "already exists"), (tmp_path / "no" / "file", "does not exist")]:
        with pytest.raises(InputError, match=message):
            check_output_path(target)
    with pytest.raises(InputError, match="is a folder"):
        check_output_path(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="Cannot write"):
        check_output_path(tmp_path / ("x" * 300))
    check_output_path(path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file(path, tmp_path):
    with pytest.raises(InputError, match="No space"), atomic_output(path, overwrite=True) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert_intact(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_that_appears_during_the_write_is_kept(tmp_path):
    with pytest.raises(InputError, match="already exists"), atomic_output(tmp_path / "out"):
        (tmp_path / "out").write_text("theirs")
    assert (tmp_path / "out").read_text() == "theirs"


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_permissions_are_the_usual_ones_or_those_of_the_replaced_file(path, tmp_path):
    (tmp_path / "usual").touch()
    assert path.stat().st_mode == (tmp_path / "usual").stat().st_mode
    path.chmod(0o600)
    write_container(path, "model", 1, HEADER, ARRAYS, overwrite=True)
    assert path.stat().st_mode & 0o777 == 0o600
