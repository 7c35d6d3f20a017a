"""Users' text and numbers as they appear in messages."""


def printable(text: str, longest: int = 200) -> str:
    """Users' text, with nothing left in it that a terminal would obey."""
    text = text if len(text) <= longest else text[: longest - 3] + "..."
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
