import csv
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from gpu_topics import InputError
from gpu_topics.storage import table_files, workbook
from gpu_topics.storage.table_files import write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1"]
TEXTS = ["00007", "NA", "Zoë 北京 😀", 'a,"b"\nc;', "-5", "1e5", "https://example.org", "{=1}"]


def csv_rows(path, delimiter=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def sheets(path):
    return [list(sheet.iter_rows()) for sheet in openpyxl.load_workbook(path)]


@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("T.TSV", "\t")])
def test_csv_opens_rightly_in_excel_and_runs_nothing(tmp_path, name, delimiter):
    frame = pd.DataFrame({"=name": pd.Categorical(TEXTS + FORMULAS), "share": -0.1})
    notes = write_table(tmp_path / name, [frame[:3], frame[3:]])
    assert (tmp_path / name).read_bytes().startswith(b"\xef\xbb\xbf")
    cells = TEXTS + ["'" + formula for formula in FORMULAS]
    assert csv_rows(tmp_path / name, delimiter) == [["'=name", "share"]] + [
        [cell, "-0.1"] for cell in cells
    ]
    assert f"{len(FORMULAS) + 1} text cells" in notes[0] and "leading zeros" in notes[1]


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = [*TEXTS, *FORMULAS, "<r><t>a</t></r>", "<r>&</r>"]
    frame = pd.DataFrame({"=name": texts, "n": 3, "share": 0.25, "none": np.nan})
    assert write_table(tmp_path / "t.xlsx", frame) == []
    [[header, *rows]] = sheets(tmp_path / "t.xlsx")
    assert [(cell.value, cell.data_type) for cell in header] == [(name, "s") for name in frame]
    assert [[cell.value for cell in row] for row in rows] == [[t, 3, 0.25, None] for t in texts]
    assert {row[0].data_type for row in rows} == {"s"}


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=5))
def test_any_text_survives(texts):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for ending in ("csv", "xlsx", "parquet"):
            write_table(folder / f"t.{ending}", pa.table({"text": texts}))
        assert pd.read_parquet(folder / "t.parquet").text.tolist() == texts
        assert [unescape(cell.value) for [cell] in sheets(folder / "t.xlsx")[0][1:]] == texts
        for [cell], text in zip(csv_rows(folder / "t.csv")[1:], texts, strict=True):
            assert cell in (text, "'" + text) and not cell.startswith(("=", "@"))


def test_rows_beyond_a_sheet_go_on_in_the_next(tmp_path, monkeypatch):
    for module in (workbook, table_files):
        monkeypatch.setattr(module, "EXCEL_ROWS", 4)
    table = pa.table({"n": range(7)})
    [note] = write_table(tmp_path / "t.xlsx", table.to_batches(2))
    found = [[cell.value for [cell] in sheet] for sheet in sheets(tmp_path / "t.xlsx")]
    assert found == [["n", 0, 1, 2], ["n", 3, 4, 5], ["n", 6]] and "3 sheets" in note
    assert write_table(tmp_path / "fits.csv", table[:3]) == []
    assert "more rows" in write_table(tmp_path / "t.csv", table[:4])[0]


def test_long_cells_are_cut_aloud_in_excels_own_units(tmp_path):
    table = pa.table({"text": ["a" * 32_767, "a" * 32_768, "😀" * 20_000]})
    [note] = write_table(tmp_path / "t.xlsx", table)
    found = [cell.value for [cell] in sheets(tmp_path / "t.xlsx")[0][1:]]
    assert found == ["a" * 32_767, "a" * 32_767, "😀" * 16_383] and note.startswith("2 cells")
    assert "too long" in write_table(tmp_path / "t.csv", table)[0]


def test_too_many_columns_for_excel(tmp_path):
    with pytest.raises(InputError, match="16,384"):
        write_table(tmp_path / "t.xlsx", pa.table({str(n): [1] for n in range(16_385)}))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_nothing_is_replaced_unasked_or_by_half_a_table(tmp_path, ending):
    def interrupted():
        yield pa.table({"n": [1]})
        raise KeyboardInterrupt

    path = tmp_path / f"t.{ending}"
    path.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        write_table(path, interrupted())
    with pytest.raises(KeyboardInterrupt):
        write_table(path, interrupted(), overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_ending_names_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv, \.xlsx, \.parquet"):
        write_table(tmp_path / "t.xls", pa.table({"n": [1]}))
