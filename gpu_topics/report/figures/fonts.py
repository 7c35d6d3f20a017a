"""Finds installed fonts for the letters that matplotlib's own font lacks."""

from contextlib import suppress
from dataclasses import dataclass

from matplotlib.font_manager import (
    FontEntry,
    FontProperties,
    findfont,
    findSystemFonts,
    fontManager,
    get_font,
)

_OWN = "DejaVu Sans"
OWN_FAMILIES = [_OWN, "sans-serif"]
# These languages draw the same Han characters differently, and fonts are named for each.
_REGIONS = {"zh": " SC", "ja": " JP", "ko": " KR"}


@dataclass(frozen=True)
class Fonts:
    families: list[str]  # each letter is taken from the first that has it
    are_truetype: bool
    missing: str


def fonts_for(text: str, language: str | None) -> Fonts:
    families, truetype = [_OWN], True
    missing = {ord(char) for char in text if char.isprintable()} - _letters(_OWN)
    others = _installed(_REGIONS.get((language or "")[:2], "")) if missing else []
    held = {entry.name: missing & _letters(entry.name) for entry in others}
    while others and missing:
        best = max(others, key=lambda entry: len(missing & held[entry.name]))
        if not missing & held[best.name]:
            break
        families.append(best.name)
        missing -= held[best.name]
        truetype &= best.fname.lower().endswith(".ttf")
    return Fonts([*families, "sans-serif"], truetype, "".join(map(chr, sorted(missing))))


def _letters(family: str) -> set[int]:
    return set(get_font(findfont(FontProperties(family=[family]))).get_charmap())


def _installed(region: str) -> list[FontEntry]:
    """An upright face of each family, with the most suitable first."""
    # Matplotlib lists the fonts once, and would miss one that was installed on our advice.
    for path in set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):  # such as a font of bitmaps
            fontManager.addfont(path)
    upright = {
        entry.name: entry
        for entry in fontManager.ttflist
        if entry.style == "normal" and entry.weight == 400 and "Last" not in entry.name
    }
    return sorted(
        upright.values(),
        key=lambda e: ("Sans" not in e.name, "Mono" in e.name, region not in e.name, e.name),
    )
