"""The text of a PDF, Word or HTML file. The first two need the `documents` extra."""

import importlib
import zipfile
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from gpu_topics.errors import InputError
from gpu_topics.text.decoding import check_size
from gpu_topics.text.formats.request import Request
from gpu_topics.text.markup import shown


class Extracted(NamedTuple):
    text: str
    problem: str = ""  # why some or all of the text is missing


def pdf(request: Request) -> Extracted:
    pdfium = _library("pypdfium2", request)
    pages, size = [], 0
    try:
        with pdfium.PdfDocument(request.path) as document:
            for page in document:
                pages.append(page.get_textpage().get_text_bounded())
                page.close()
                check_size(request.path, size := size + len(pages[-1]))
    except (pdfium.PdfiumError, OSError) as error:
        locked = getattr(error, "err_code", None) == pdfium.raw.FPDF_ERR_PASSWORD
        return Extracted("", "locked by a password" if locked else "damaged")
    # PDFium marks the hyphen of a word that a line's end has cut, and joins the two lines.
    text = "\n".join(pages).replace("\x02", "").replace("\r\n", "\n").strip()
    if not text:
        return Extracted("", "scanned, with no text")
    # A scan often has a typeset cover, while a few pages of figures are no cause for concern.
    scanned = 2 * sum(not page.strip() for page in pages) > len(pages)
    return Extracted(text, "scanned, with no text on most pages" if scanned else "")


def word(request: Request) -> Extracted:
    mammoth = _library("mammoth", request)
    try:
        with zipfile.ZipFile(request.path) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        check_size(request.path, sum(part.file_size for part in parts))
        with open(request.path, "rb") as file:
            # Its plain text would leave out the footnotes, and join words across line breaks.
            markup = mammoth.convert_to_html(file, convert_image=lambda image: []).value
    except InputError:
        raise
    except Exception:  # it has no error class of its own
        return Extracted("", "damaged, or locked by a password")
    return _shown(markup)


def html(request: Request) -> Extracted:
    return _shown(request.whole_text())


def _shown(markup: str) -> Extracted:
    text = shown(markup)
    return Extracted(text, "" if text else "no text")


def _library(name: str, request: Request) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"Reading {request.path} needs the libraries for PDF and Word files ({error}). "
            "Install the extra gpu-topics[documents], or: pip install mammoth pypdfium2"
        ) from error


EXTRACTORS: dict[str, Callable[[Request], Extracted]] = {
    ".pdf": pdf,
    ".docx": word,
    **dict.fromkeys([".html", ".htm", ".xhtml"], html),
}
