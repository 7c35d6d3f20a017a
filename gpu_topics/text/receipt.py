"""What was read and what was removed, for the user to check."""

import json
from collections.abc import Mapping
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

    def source_lines(self) -> list[str]:
        """What was read, without what was kept of it."""
        return self.lines()[: 1 + len(self.source.notes)]

    def lines(self) -> list[str]:
        source = self.source
        details = [source.format, source.encoding]
        texts = " + ".join(f'"{name}"' for name in column_list(source.text_column))
        details += [f"text in {texts}"] if texts else []
        details += [f'ids in "{source.id_column}"'] if source.id_column else []
        how = ", ".join(filter(None, details))
        lines = [f"Read {counted(self.rows, 'row')} from {source.name}" + (how and f" ({how})")]
        lines += source.notes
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
        return cls(**{**fields, "source": Source(**fields["source"]), "removed": removed})
