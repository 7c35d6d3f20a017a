"""Who may read a file, so that what is made from it is never more open."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Access:
    """The permission bits of one group and of everyone else. By default it limits nothing."""

    group: int = 0o7
    others: int = 0o7
    group_id: int | None = None

    @classmethod
    def of(cls, path: Path | None) -> Access:
        """A file's. Where there is none, there is no limit."""
        try:
            return cls.of_status(path.stat()) if path else UNLIMITED
        except OSError:
            return UNLIMITED

    @classmethod
    def of_status(cls, status: os.stat_result) -> Access:
        group = status.st_mode >> 3 & 0o7
        return cls(group, status.st_mode & group, status.st_gid)

    @classmethod
    def of_input(cls, path: Path) -> Access:
        """That of a file, of standard input ("-"), or of the most private thing in a folder."""
        if str(path) == "-":
            try:
                return cls.of_status(os.fstat(sys.stdin.fileno()))
            except (OSError, AttributeError):
                return PRIVATE
        access, seen = cls.of(path), set()
        for folder, folders, files in os.walk(path, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:  # a link that leads back up
                folders.clear()
                continue
            seen.add(real)
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in (*folders, *files):
                if not name.startswith("."):
                    access &= cls.of(Path(folder, name))
        return access

    def __and__(self, other: Access) -> Access:
        """What both allow. A file has one group, so of two the one that keeps more is taken."""
        others = self.others & other.others
        if self.group_id == other.group_id:
            return Access(self.group & other.group, others, self.group_id)
        choices = [
            Access(one.group & rest.others, others, one.group_id)
            for one, rest in ((self, other), (other, self))
            if one.group_id is not None
        ]
        return max(choices, key=lambda choice: choice.group)

    def give_to(self, path: Path) -> None:
        """Set a file's group and mode. Its owner may read and write it."""
        group = self.group
        if self.group_id is not None and self.group_id != path.stat().st_gid:
            try:
                os.chown(path, -1, self.group_id)
            except OSError:  # the user is not in that group
                group = self.others
        with suppress(OSError):  # some file systems have no modes
            path.chmod(0o600 | (group << 3 | self.others) & 0o066)


UNLIMITED, PRIVATE = Access(), Access(0, 0)
