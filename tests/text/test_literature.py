"""Literature exports give one document a record, with the same columns whoever wrote them."""

import gzip
import random
import textwrap

import pytest

from gpu_topics import Corpus, InputError
from tests.samples import texts

RIS = """\
Provider: A library
Content: text/plain; charset="UTF-8"

1.
TY  - JOUR
AU  - Ash, A
AU  - Elm, E
TI  - "Dry" soils and wheat
AB  - Drought cuts the harvest
of naïve farms.
KW  - soil
crop yield
PY  - 2020/03/01/
T2  - Field Notes
DO  - https://doi.org/10.1000/a1
AN  - 101
ER  -
Link to the full text

2.
TY  - JOUR
T1  - Fever in clinics
Y1  - 2021///
JF  - Ward Notes
AN  - 102
ER  -
"""
WOS = """\
FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Ash, A
   Elm, E
TI "Dry" soils
   and wheat
SO Field Notes
DE soil; crop
   yield
ID MODELS
AB Drought cuts the harvest
   of naïve farms.
PY 2020
DI 10.1000/a1
UT 101
ER

PT J
TI Fever in clinics
SO Ward Notes
EA JAN 2021
UT 102
ER

EF
"""
WOS_TABBED = (
    "PT\tAU\tTI\tSO\tDE\tID\tAB\tPY\tDI\tUT\tOA\n"
    'J\tAsh, A; Elm, E\t"Dry" soils and wheat\tField Notes\tsoil; crop yield\tMODELS\t'
    "Drought cuts the harvest of naïve farms.\t2020\t10.1000/a1\t101\t\t\n"
    "J\t\tFever in clinics\tWard Notes\t\t\t\t2021\t\t102\t\t\n"
)
PUBMED = """\
PMID- 101
OWN - NLM
DP  - 2020 Mar 1
TI  - "Dry" soils and wheat
AB  - Drought cuts the harvest
      of naïve farms.
AU  - Ash, A
AU  - Elm, E
JT  - Field Notes
OT  - soil
OT  - crop
      yield
AID - S0000 [pii]
AID - 10.1000/a1 [doi]

PMID- 102
DP  - 2021 Winter
TI  - Fever in clinics
JT  - Ward Notes
"""
EXPORTS = {"ris": RIS, "wos": WOS, "tabbed": WOS_TABBED, "pubmed": PUBMED}
ABSTRACT = "Drought cuts the harvest of naïve farms."
TEXTS = [f'"Dry" soils and wheat\n\n{ABSTRACT}', "Fever in clinics"]
COLUMNS = {
    "id": ["101", "102"],
    "title": ['"Dry" soils and wheat', "Fever in clinics"],
    "year": ["2020", "2021"],
    "journal": ["Field Notes", "Ward Notes"],
    "authors": ["Ash, A; Elm, E", ""],
    "keywords": ["soil; crop yield", ""],
    "doi": ["10.1000/a1", ""],
}
BIBTEX = "% Encoding: UTF-8\n@article{ash2020,\n  title = {Soils},\n  abstract = {Dry}\n}\n"
each_export = pytest.mark.parametrize("content", EXPORTS.values(), ids=EXPORTS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Corpus.read(tmp_path / name, **options)

    return read


@each_export
@pytest.mark.parametrize("name", ["a.txt", "a.ris", "a.csv", "a.cgi", "a"])
def test_a_record_is_a_document_whatever_the_file_is_called(read, content, name):
    corpus = read(content, name)
    assert texts(corpus) == TEXTS
    assert corpus.rows.select(list(COLUMNS)).to_pydict() == COLUMNS
    assert "Drought" not in str(corpus.rows.to_pydict())
    assert "no abstract in 1 of 2 records" in str(corpus.receipt())


@each_export
def test_exports_as_windows_saves_them_and_joined_end_to_end(read, content):
    windows = "\ufeff" + content.replace("\n", "\r\n")
    assert texts(read(windows.encode("utf-16-le"))) == TEXTS
    assert texts(read(gzip.compress((2 * windows).encode()), "a.txt.gz")) == 2 * TEXTS


@each_export
@pytest.mark.parametrize("text", ["abstract", "AB"])
def test_a_field_is_named_by_its_column_or_its_tag(read, content, text):
    corpus = read(content, text=text)
    assert texts(corpus) == [ABSTRACT, ""]
    assert "Drought" not in str(corpus.rows.to_pydict())
    assert texts(read(content, cleaning=corpus.cleaning)) == [ABSTRACT, ""]


def test_several_fields_are_joined_for_new_text_too(read):
    corpus = read(RIS, text=["abstract", "keywords"])
    expected = [f"{ABSTRACT}\n\nsoil; crop yield", ""]
    assert texts(corpus) == texts(read(PUBMED, cleaning=corpus.cleaning)) == expected


def test_every_field_is_kept_under_its_tag(read):
    rows = read(WOS_TABBED, text="AB", id="UT").rows.to_pydict()
    assert (rows["id"], rows["PY"], rows["ID"]) == (["101", "102"], COLUMNS["year"], ["MODELS", ""])


def test_an_export_that_an_office_program_saved_again(read):
    screened = WOS_TABBED.replace("OA\n", "OA\tMy notes\n")
    screened = screened.replace('"Dry" soils and wheat', '"""Dry"" soils and wheat"')
    for content in (screened, RIS.replace("AB  - ", "AB  – "), PUBMED.replace("B  - ", "B\xa0 - ")):
        assert texts(read(content)) == TEXTS


def test_repeated_and_misplaced_tags_lose_nothing(read):
    corpus = read("TI  - Owls\nTY  - JOUR\nAB  - One\nAB  - two\nthree\nUK  - x\nER  - \n")
    assert texts(corpus) == ["Owls\n\nOne two three"]
    assert corpus.rows.select(["id", "type", "UK"]).to_pylist() == [
        {"id": "record 1", "type": "JOUR", "UK": "x"}
    ]


@pytest.mark.parametrize(
    ("start", "tag", "indent", "end"),
    [
        ("TY  - JOUR", "AB  - ", "", "ER  - "),
        ("PT J", "AB ", "   ", "ER"),
        ("PMID- 1", "AB  - ", "      ", ""),
    ],
)
def test_wrapped_lines_that_start_like_tags_are_text(read, start, tag, indent, end):
    rng = random.Random(0)
    words = ["ER", "PT", "TY", "EF", "FN", "PMID", "COVID-19", "-", "owl", "AB"]
    abstracts = [" ".join(rng.choices(words, k=30)) for _ in range(50)]
    wrap = textwrap.TextWrapper(30, tag, indent, break_on_hyphens=False).fill
    assert texts(read("".join(f"{start}\n{wrap(a)}\n{end}\n" for a in abstracts))) == abstracts


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (RIS[:-6], {}, "line 21.*no ER line"),
        (RIS.replace("ER  -\n", "", 1), {}, "line 5.*no ER line"),
        (WOS[: WOS.index("UT 102")], {}, "line 19.*no ER line"),
        (WOS_TABBED.replace("cuts", "cuts\t\t"), {}, "line 2: .*not 12 cells"),
        (WOS_TABBED.replace("cuts ", "cuts\n"), {}, "line 3: .*not 4 cells"),
        ("red fox\n", {"format": "ris"}, "no RIS records"),
        (RIS, {"text": "summary"}, 'no column "summary".*"abstract"'),
        (BIBTEX, {}, "BibTeX.*as RIS"),
        (BIBTEX, {"name": "a.bib"}, "BibTeX"),
        ("Scopus\nEXPORT DATE: 1 May 2020\n\n@ARTICLE{Ash2020,\nauthor={Ash},\n}", {}, "BibTeX"),
        ("%0 Journal Article\n%A Ash, A\n%T Soils\n%X Dry\n", {}, "EndNote tagged"),
        ("RT Journal Article\nA1 Ash, A\nT1 Soils\n", {}, "RefWorks"),
        ('<?xml version="1.0"?><xml><records><record>', {"name": "a.xml"}, "EndNote XML"),
        ('<?xml version="1.0"?>\n<PubmedArticleSet>\n', {"name": "a.xml"}, "PubMed XML"),
        ("1. Field Notes. 2020.\n\nSoils.\n\nDry.\n\nPMID: 101\n\n2. Ward", {}, "PubMed summary"),
        ('A. Ash, "Soils," 2020.\ndoi: 10.1/a\nAbstract: Dry\nkeywords: {soil}\n', {}, "IEEE"),
        ("HD Dry soils\nBY A Ash\nWC 1,200 words\nPD 1 May 2020\n", {}, "Factiva"),
        ("\n      1 of 20 DOCUMENTS\n\nThe Post\n\nDry soils\n", {}, "LexisNexis"),
        ("<1>\nUI  - 101\nTI  - Soils\n", {}, "Ovid"),
        ("Title: Soils\nAuthor: Ash\nAbstract: Dry\n\n" * 2, {}, "tagged format"),
    ],
)
def test_broken_and_other_exports_are_refused_by_name(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["RT @owl: a fox", "RT @fox: an owl", "@hen {sic}, hello"],
        ["RT this please", "OK then", "RT again"],
        ["PT is physical therapy", "AB testing works", "ER visits rose"],
        ["Title: Soils. Abstract: Dry", "Title: Fever. Abstract: Hot"],
        ["ANN: hello", "BOB: hi", "ANN: bye", "BOB: bye"],
    ],
)
def test_prose_is_not_taken_for_an_export(read, lines):
    assert texts(read("\n".join(lines))) == lines


def test_a_table_whose_cells_quote_an_export_is_a_table(read):
    cell = "Title: Soils\nAbstract: Dry\n" * 2 + BIBTEX
    assert texts(read(f'n,post\n1,"{cell}"\n2,"{cell}"\n', "a.csv", text="post")) == [cell, cell]


def test_a_folder_of_exports_is_one_search(tmp_path):
    for name, content in {"1.txt": WOS, "2.ris": RIS, "notes.txt": "my query"}.items():
        (tmp_path / name).write_bytes(content.encode())
    corpus = Corpus.read(tmp_path)
    assert texts(corpus) == 2 * TEXTS
    assert corpus.rows["file"].to_pylist() == ["1.txt", "1.txt", "2.ris", "2.ris"]
    assert "notes.txt" in str(corpus.receipt())
    (tmp_path / "3.txt").write_text(BIBTEX)
    with pytest.raises(InputError, match="3.txt.*BibTeX"):
        Corpus.read(tmp_path)
    assert texts(Corpus.read(tmp_path, format="files")) == [WOS, RIS, BIBTEX, "my query"]


def test_an_export_among_documents_is_skipped_and_named(tmp_path):
    for name, content in {"a.txt": "fox", "b.txt": "owl", "list.txt": RIS}.items():
        (tmp_path / name).write_bytes(content.encode())
    corpus = Corpus.read(tmp_path)
    assert (texts(corpus), "list.txt" in str(corpus.receipt())) == (["fox", "owl"], True)
