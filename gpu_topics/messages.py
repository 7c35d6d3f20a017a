"""Users' text and numbers as they appear in messages."""

from collections.abc import Sequence


def printable(text: str, longest: int = 200) -> str:
    """Users' text, with nothing left in it that a terminal would obey."""
    text = text if len(text) <= longest else text[: longest - 3] + "..."
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], before_last: str = " and ") -> str:
    """Such as "1, 2 and 3"."""
    shown = list(map(str, items))
    return before_last.join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(
    names: Sequence[str], most: int = 6, longest: int = 40, before_last: str = " and "
) -> str:
    """Users' names in quotes. Those after the first `most` are only counted."""
    shown = [f'"{printable(name, longest)}"' for name in names[:most]]
    if len(names) > most:
        return listed([*shown, f"{len(names) - most:,} more"])
    return listed(shown, before_last)
