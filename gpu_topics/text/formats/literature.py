"""Exports of literature searches: RIS, Web of Science and PubMed, with one document a record."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import rispy

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.text.batches import Record, record_batches
from gpu_topics.text.columns import name_key
from gpu_topics.text.decoding import check_size
from gpu_topics.text.formats.request import Batches, Request
from gpu_topics.text.receipt import column_list


class _PubMedParser(rispy.RisParser):
    """PubMed's lines are like those of RIS, with tags of up to four letters."""

    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str | None, str]:
        return (line[:4].strip(), line[5:].strip()) if line[4:5] == "-" else (None, line.strip())


@dataclass(frozen=True)
class _Format:
    name: str
    signature: str  # how the first record starts
    parser: type[rispy.RisParser]
    tagged_line: str
    columns: dict[str, str]  # the tags that may hold each column; the first that is filled counts
    lists: str  # the tags that have one item a line; any other goes on as running text


FORMATS = {
    "ris": _Format(
        "RIS",
        r"(?:[A-Z][A-Z0-9]  -.*\n)*TY  -.*\n[A-Z][A-Z0-9]  -",
        rispy.RisParser,
        r"([A-Z][A-Z0-9])  -",
        {
            "id": "ID AN DO",
            "title": "TI T1 CT",
            "abstract": "AB N2",
            "year": "PY Y1 DA",
            "journal": "JF T2 JO JA J2",
            "authors": "AU A1",
            "keywords": "KW",
            "doi": "DO",
            "type": "TY",
        },
        "AU A1 A2 A3 A4 AD ED KW L1 L2 N1 SN UR",
    ),
    "wos": _Format(
        "Web of Science",
        r"FN .*\nVR \d|PT \w+\n[A-Z][A-Z0-9] |(?=.*\t *TI\b)(?:[A-Z][A-Z0-9] *\t *){2}",
        rispy.WokParser,
        r"(?!FN|VR|EF)([A-Z][A-Z0-9])(?: |$)",
        {
            "id": "UT DI",
            "title": "TI",
            "abstract": "AB",
            "year": "PY EA",  # an early-access article has no year of publication yet
            "journal": "SO",
            "authors": "AU",
            "keywords": "DE",
            "doi": "DI",
            "type": "DT PT",
        },
        "AU AF BA BE BF CA GP C1 CR",
    ),
    "pubmed": _Format(
        "PubMed",
        r"PMID- *\d+\n",
        _PubMedParser,
        r"(?=.{4}-)([A-Z]{2,4}) *-",
        {
            "id": "PMID",
            "title": "TI BTI",
            "abstract": "AB OAB",
            "year": "DP",
            "journal": "JT TA",
            "authors": "AU CN",
            "keywords": "OT MH",
            "doi": "AID LID",
            "type": "PT",
        },
        "AD AID AU AUID CIN CN CON ED FAU FED FIR GR IR IS LA LID MH OT PHST PT RN SB SI",
    ),
}
SUFFIXES = {
    ".ris": "ris",
    ".ciw": "wos",
    ".nbib": "pubmed",
    ".bib": "BibTeX",
    ".enw": "EndNote tagged",
}
_PARTS = {"year": re.compile(r"(?<!\d)[12]\d{3}"), "doi": re.compile(r"\b10\.\d+/\S*[^\s;]")}
_END = "ER"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_TYPESET = str.maketrans("\xa0\u2013", " -")  # what word processors make of a tag's spaces and dash

_SIGNATURES = {key: format.signature for key, format in FORMATS.items()}
_OTHER_EXPORTS = {
    "BibTeX": r"@\w+ *[{(] *(?:[^\s,]*,(?:\n| *[\w-]+ *=)|\n[^\s,]*,\n|[\w-]+ *=|jabref)",
    "EndNote tagged": r"%[0A-Z] .+\n(?:%\S .+\n){2}",
    "RefWorks tagged": r"RT \w.*\n(?:.*\n){0,50}?T1 ",
    "EndNote XML": r"(?:<\?xml.*?>)?<xml>\s*<records>",
    "PubMed XML": r".{0,200}<(?:!DOCTYPE )?PubmedArticleSet",
    "PubMed summary or abstract": r"1[.:] .*\n(?:.*\n){0,80}?.*\bPMID: \d+(?:.*\n){1,5}2[.:] ",
    "Scopus plain text": r"Scopus\nEXPORT DATE",
    "Cochrane plain text": r"Record #\d+ of \d+\nID: ",
    "IEEE plain text": r"(?:.*\n){1,2}Abstract: .*\n(?:keywords: \{|URL: https?://ieee)",
    "Factiva": r"HD\s.*\n(?:.*\n){0,4}WC\s[\d,]+ words\n",
    "LexisNexis": r"1 of \d+ DOCUMENTS?\n",
    "Ovid": r"<1\.? ?>\n(?:[A-Z]{2} +- |(?:Accession Number|Unique Identifier)\n)",
}
# Whatever wrote it, a file that labels title after title and abstract after abstract is an export.
_LABELS = [
    re.compile(rf"^(?:(?:{tags})(?: *[-:] |  )|(?i:{word})(?: *[:\n]|-\w+:))", re.MULTILINE)
    for tags, word in (("TI|T1", "title"), ("AB|N2", "abstract|summary"))
]
_PREAMBLE = r"(?:[%#].*\n)*+(?:.*\n){0,10}?"  # comments, and a few lines that name the provider


def export_kind(head: Iterable[str]) -> str | None:
    """From a file's first lines: a key of `FORMATS`, the name of another export, or nothing."""
    start = _start(head)
    kind = _first_match(_SIGNATURES | _OTHER_EXPORTS, start)
    return kind or ("tagged" if all(len(label.findall(start)) > 1 for label in _LABELS) else None)


def is_readable_export(head: Iterable[str]) -> bool:
    return _first_match(_SIGNATURES, _start(head)) is not None


def _first_match(signatures: dict[str, str], start: str) -> str | None:
    return next(
        (k for k, s in signatures.items() if re.match(f"(?:{_PREAMBLE})?(?:{s})", start)), None
    )


def _start(head: Iterable[str]) -> str:
    start = ""
    for line in filter(None, map(str.strip, head)):
        start += line[:2000] + "\n"
        if line.count('"') % 2:  # what follows may be a cell of a table that quotes an export
            break
    return start


def refusal(request: Request, kind: str) -> InputError:
    return InputError(
        f"{request.path} is a literature export in {kind} format, which cannot be read. Export the "
        "records as RIS, CSV or PubMed format; reference managers such as Zotero convert them. If "
        "each line is a document, give --format lines (format= in Python), or --format files for "
        "a folder with a document in each file."
    )


def export(kind: str, request: Request) -> Batches:
    return exports(request, [(kind, request)])


def exports(request: Request, files: Sequence[tuple[str, Request]]) -> Batches:
    """The records of these files in turn, each file with its kind."""
    if unread := [(file, kind) for kind, file in files if kind not in FORMATS]:
        raise refusal(*unread[0])
    names = dict.fromkeys(FORMATS[kind].name for kind, _ in files)
    request.source.format = f"{' and '.join(names)} records"
    return record_batches(_rows(request, files), request.path)


def _rows(request: Request, files: Sequence[tuple[str, Request]]) -> Iterator[Record]:
    named = set(map(name_key, request.texts or column_list(request.usual_text)))
    count = without_abstract = 0
    joined = False
    for kind, file in files:
        format = FORMATS[kind]
        abstracts = format.columns["abstract"].split()
        known = {*format.columns, *map(name_key, " ".join(format.columns.values()).split())}
        joined = "text" in named or not (request.texts or named and named <= known)
        for fields in _records(file, format):
            count += 1
            row = {name: _cell(name, tags, fields) for name, tags in format.columns.items()}
            row["id"] = row["id"] or f"record {count}"
            without_abstract += not row["abstract"]
            # The abstract stands in one column only, so that no copy is left among the metadata.
            unnamed = [tag for tag in abstracts if name_key(tag) not in named]
            if joined:
                row["text"] = "\n\n".join(filter(None, [row["title"], row.pop("abstract")]))
            elif unnamed != abstracts and "abstract" not in named:
                del row["abstract"]
            if file is not request:
                row["file"] = file.source.name
            yield row | {tag: cell for tag, cell in fields.items() if tag not in unnamed}
    if joined:
        request.source.notes.append("The text is each record's title and abstract")
    if without_abstract:
        request.source.notes.append(
            f"There is no abstract in {without_abstract:,} of {counted(count, 'record')}"
        )


def _cell(name: str, tags: str, fields: Record) -> str:
    cells = (fields.get(tag, "") for tag in tags.split())
    if name in _PARTS:
        cells = (found[0] for found in map(_PARTS[name].search, cells) if found)
    return next(filter(None, cells), "")


def _records(request: Request, format: _Format) -> Iterator[Record]:
    # Exports that were joined into one file have a byte order mark at each seam.
    numbered = ((n, line.lstrip("\ufeff")) for n, line in enumerate(request.lines(), 1))
    lines = ((number, line.rstrip()) for number, line in numbered if line.strip())
    for number, line in lines:
        if format is FORMATS["wos"] and "TI" in _tabbed_cells(line)[1:]:
            return _tabbed_records(request, _tabbed_cells(line), lines)
        if re.match(format.tagged_line, line):
            return _tagged_records(request, format, chain([(number, line)], lines))
    raise InputError(
        f"{request.path} holds no {format.name} records. Export them again, or name another "
        "--format."
    )


def _tabbed_records(
    request: Request, tags: list[str], lines: Iterable[tuple[int, str]]
) -> Iterator[Record]:
    for number, line in lines:
        cells = _tabbed_cells(line)
        if cells == tags:  # the header of the next export
            continue
        # Empty cells at a row's end may be gone, so a row cut in two shows only by how it starts.
        if not 1 < len(cells) <= len(tags) or tags[0] == "PT" and len(cells[0]) != 1:
            found = f"expected a record of {len(tags)} fields, not {counted(len(cells), 'cell')}"
            raise _broken(request, number, f"{found} (if a spreadsheet saved it, try --format csv)")
        yield dict(zip(tags, cells + [""] * len(tags), strict=False))


def _tabbed_cells(line: str) -> list[str]:
    """Web of Science quotes nothing, but a spreadsheet that saves the file again quotes cells."""
    cells = map(str.strip, line.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _tagged_records(
    request: Request, format: _Format, lines: Iterable[tuple[int, str]]
) -> Iterator[Record]:
    """The parser gets one whole record at a time: it would drop or merge broken ones in silence."""
    tagged_line, start = re.compile(format.tagged_line), format.parser.START_TAG
    has_end = format.parser is not _PubMedParser
    record: list[str] = []
    tags: set[str] = set()
    first = size = 0
    for number, line in lines:
        found = tagged_line.match(line[:5].translate(_TYPESET))
        tag = found[1] if found else None
        if tag == start and start in tags and has_end:
            break
        if record and tag == (_END if has_end else start):
            yield _parsed(format, record, tags)
            record, tags, size = [], set(), 0
        if tag == _END or not (record or tag):
            continue
        first = first if record else number
        check_size(request.path, size := size + len(line))
        if found:
            tags.add(found[1])
            record.append(found[0] + line[found.end() :])
        elif has_end:
            record.append(f"   {line}")
        else:
            record[-1] += f" {line.strip()}"
    if record and has_end:
        problem = f'the record that starts with "{printable(record[0], 40)}" has no {_END} line'
        raise _broken(request, first, f"{problem} at its end")
    if record:
        yield _parsed(format, record, tags)


def _parsed(format: _Format, lines: list[str], tags: set[str]) -> Record:
    # Every tag is read as a list, since the parser keeps only the first of any other's repeats.
    start, lists = format.parser.START_TAG, format.lists.split()
    parser = format.parser(
        mapping={tag: tag for tag in (start, *tags)},
        list_tags=list(tags - {start}),
        delimiter_tags_mapping={},
    )
    opening = next((line for line in lines if parser.parse_line(line)[0] == start), start)
    (fields,) = parser.parse_lines(iter([opening, *lines, f"{_END}  -"]))
    return {
        tag: cell if tag == start else ("; " if tag in lists else " ").join(filter(None, cell))
        for tag, cell in fields.items()
    }


def _broken(request: Request, line: int, problem: str) -> InputError:
    return InputError(f"{request.path}, line {line}: {problem}. Correct it, or export it again.")
