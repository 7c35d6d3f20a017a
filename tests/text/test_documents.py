"""Folders of PDF, Word and HTML files give the text that other libraries wrote into them."""

import random
import sys

import docx
import pytest
from fpdf import FPDF
from PIL import Image

from gpu_topics import Corpus, InputError
from gpu_topics.text import decoding
from tests.samples import texts

PAGE = """<!DOCTYPE html><html><head><meta charset="windows-1252"><title>Site</title>
<style>h1 {font-family: Arial}</style><script>var tracker = "<p>spy</p>"</script></head>
<body><nav><button>Menu</button><a href="/">Home</a></nav><!-- remark -->
<h1>Caf&eacute; news</h1><p class="lead">The <b>na</b>ïve fox<br>ran
  home<ul><li>owl<li>hen</ul><table><tr><td>left<td>right</table>
<p hidden>secret</p></body></html>"""


def write_pdf(path, *pages, password=None):
    """A page is a list of lines, or None for a picture."""
    pdf = FPDF()
    pdf.set_font("helvetica")
    if password:
        pdf.set_encryption(password, password)
    for lines in pages:
        pdf.add_page()
        if lines is None:
            pdf.image(Image.new("L", (20, 20)))
        for line in lines or []:
            pdf.cell(text=line, new_x="LMARGIN", new_y="NEXT")
    pdf.output(path)


def write_word(path):
    document = docx.Document()
    document.add_heading("Café news")
    paragraph = document.add_paragraph("The na")
    paragraph.add_run("ïve").bold = True
    paragraph.add_run(" fox\nran\thome")
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "left", "right"
    document.save(path)


def test_each_kind_of_file_gives_its_text(tmp_path):
    write_pdf(tmp_path / "a.PDF", ["The café and the govern-", "ment agree"], ["Second page"])
    write_word(tmp_path / "b.docx")
    (tmp_path / "c.html").write_bytes(PAGE.encode("cp1252"))
    (tmp_path / "c_files").mkdir()
    for name in ("c_files/advert.html", "site.css", "~$b.docx"):
        (tmp_path / name).write_text("clutter")
    corpus = Corpus.read(tmp_path)
    assert corpus.rows.to_pydict() == {"id": ["a.PDF", "b.docx", "c.html"], "folder": [""] * 3}
    assert texts(corpus) == [
        "The café and the government agree\nSecond page",
        "Café news\n\nThe naïve fox ran home\n\nleft\n\nright",
        "Café news\n\nThe naïve fox ran home\n\nowl\n\nhen\n\nleft\n\nright",
    ]


def test_files_that_lack_their_text_are_named(tmp_path):
    write_pdf(tmp_path / "cover.pdf", ["A cover"], None, None)
    write_pdf(tmp_path / "figure.pdf", ["A fox"], None)
    write_pdf(tmp_path / "locked.pdf", ["A secret"], password="owl")
    write_pdf(tmp_path / "scan.pdf", None)
    (tmp_path / "torn.docx").write_bytes(b"PK\x03\x04")
    (tmp_path / "torn.pdf").write_bytes((tmp_path / "cover.pdf").read_bytes()[:100])
    (tmp_path / "void.html").write_text("<script>draw()</script>")
    corpus = Corpus.read(tmp_path)
    assert texts(corpus) == ["A cover", "A fox", "", "", "", "", ""]
    causes = ["most pages", None, "password", "scanned", "damaged", "damaged", "no text"]
    lines = corpus.receipt().source_lines()
    for row, cause in zip(corpus.rows.to_pylist(), causes, strict=True):
        said = [line for line in lines if row["id"] in line]
        assert (cause in row["problem"] and cause in said[0]) if cause else not said


def test_a_folder_of_scans_is_refused(tmp_path):
    write_pdf(tmp_path / "scan.pdf", None)
    with pytest.raises(InputError, match="scan.pdf.*OCR"):
        Corpus.read(tmp_path)


def test_a_document_that_was_already_converted_counts_once(tmp_path):
    write_pdf(tmp_path / "a.pdf", ["A fox"])
    (tmp_path / "a.txt").write_text("A fox")
    assert Corpus.read(tmp_path).rows["id"].to_pylist() == ["a.txt"]


@pytest.mark.parametrize(
    ("name", "library"),
    [("a.pdf", "pypdfium2"), ("a.docx", "mammoth")],
)
def test_a_missing_library_names_the_extra(tmp_path, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    (tmp_path / name).write_text("x")
    with pytest.raises(InputError, match=rf"{name}.*gpu-topics\[documents\]"):
        Corpus.read(tmp_path)


def test_a_word_file_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    write_word(tmp_path / "a.docx")
    monkeypatch.setattr(decoding, "MAX_DOCUMENT_CHARACTERS", 1000)
    with pytest.raises(InputError, match="a.docx.*more than 1,000"):
        Corpus.read(tmp_path)


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_a_file_cut_short_is_whole_or_named(tmp_path, name):
    path = tmp_path / name
    write_word(path) if name == "a.docx" else write_pdf(path, ["A fox"], ["An owl"])
    (tmp_path / "b.txt").write_text("hen")
    whole, expected = path.read_bytes(), texts(Corpus.read(tmp_path))
    for size in random.Random(0).sample(range(len(whole)), 20):
        path.write_bytes(whole[:size])
        corpus = Corpus.read(tmp_path, language="en")
        assert texts(corpus) == expected or name in str(corpus.receipt())
