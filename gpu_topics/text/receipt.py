"""What was read and what was removed, for the user to check."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from gpu_topics.messages import counted, printable


def column_string(names: list[str]) -> str:
    """Files keep `text_column` as one string, so several names are written as a JSON array."""
    is_plain = len(names) == 1 and column_list(names[0]) == names
    return names[0] if is_plain else json.dumps(names, ensure_ascii=False)


def column_list(stored: str | None) -> list[str]:
    """The names that `column_string` was given."""
    if stored and stored.startswith('["'):
        with suppress(ValueError, RecursionError):
            return list(map(str, json.loads(stored)))
    return [stored] if stored else []


@dataclass
class Source:
    """Where rows came from. A reader fills it in as it goes."""

    name: str
    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Removed:
    reason: str
    words: int
    tokens: int
    examples: list[str]


@dataclass(frozen=True)
class Passage:
    text: str  # its first words
    repeats: int
    tokens: int


@dataclass(frozen=True)
class Repeats:
    """The text that was set aside because an earlier row has it. It quotes documents."""

    tokens: int
    copies: int
    passages: list[Passage]

    def lines(self, tokens: int) -> Iterator[str]:
        copies = f", with {self.copies:,} of the rows copies of others" * bool(self.copies)
        yield (
            f"  set aside repeated text, which counts once: {counted(self.tokens, 'token')} "
            f"({self.tokens / tokens:.1%}){copies}; see --keep-repeats"
        )
        for passage in self.passages:
            repeats = counted(passage.repeats, "repeat")
            yield f'    {passage.tokens / tokens:.1%} in {repeats} of "{passage.text}"'


@dataclass(frozen=True)
class Receipt:
    source: Source
    rows: int
    empty_rows: int
    language: str
    tokens: int
    kept_tokens: int
    kept_words: int
    links: int
    removed: list[Removed]
    repeats: Repeats | None = None
    excluded_rows: int = 0

    def source_lines(self) -> list[str]:
        """What was read, without what was kept of it."""
        return self.lines()[: 1 + len(self.source.notes) + bool(self.excluded_rows)]

    def lines(self) -> list[str]:
        source = self.source
        details = [source.format, source.encoding]
        texts = " + ".join(f'"{name}"' for name in column_list(source.text_column))
        details += [f"text in {texts}"] if texts else []
        details += [f'ids in "{source.id_column}"'] if source.id_column else []
        how = ", ".join(filter(None, details))
        lines = [f"Read {counted(self.rows, 'row')} from {source.name}" + (how and f" ({how})")]
        lines += source.notes
        if self.excluded_rows:
            lines.append(f"Left out {counted(self.excluded_rows, 'row')} by --where")
        lines.append(
            f"Kept {self.kept_tokens:,} of {counted(self.tokens, 'token')} "
            f"and {counted(self.kept_words, 'distinct word')} (stop list: {self.language})"
        )
        for removed in self.removed:
            examples = ", ".join(printable(word, 20) for word in removed.examples)
            lines.append(
                f"  removed {removed.reason}: {counted(removed.tokens, 'token')} ({examples})"
            )
        if self.links:
            lines.append(f"  removed links and e-mail addresses: {self.links:,}")
        if self.repeats:
            lines += self.repeats.lines(max(self.tokens, 1))
        if self.empty_rows:
            lines.append(f"No words are left in {counted(self.empty_rows, 'row')}")
        return [printable(line, 1000) for line in lines]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Receipt":
        removed = [Removed(**entry) for entry in fields["removed"]]
        parts = {"source": Source(**fields["source"]), "removed": removed}
        if repeats := fields.get("repeats"):
            passages = [Passage(**entry) for entry in repeats["passages"]]
            parts["repeats"] = Repeats(**{**repeats, "passages": passages})
        return cls(**{**fields, **parts})
