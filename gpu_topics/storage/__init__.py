"""The container that corpus and model files share, and safe writing of any output."""

from gpu_topics.storage.atomic import PathLike, atomic_output, check_output_path
from gpu_topics.storage.container import (
    Container,
    check_replaceable,
    file_kind,
    read_container,
    write_container,
)

__all__ = [
    "Container",
    "PathLike",
    "atomic_output",
    "check_output_path",
    "check_replaceable",
    "file_kind",
    "read_container",
    "write_container",
]
