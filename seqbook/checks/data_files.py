"""The data files that come with an assignment, as they lie beside its notebook."""

from collections.abc import Mapping
from pathlib import Path

from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.messages import Message, message


def file_digest(content: bytes) -> str:
    """The same for either line ending, since git may change those on Windows."""
    return short_digest(content.replace(b"\r\n", b"\n"))


def with_data_from(folder: Path, recording: Recording) -> Recording:
    paths = {name: folder / name for name in recording.data_digests}
    files = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    return recording.model_copy(update={"data_files": files})


def altered_files(folder: Path, digests: Mapping[str, str]) -> list[Message]:
    """A note on each that is not as it was handed out, since the grader will use the original."""
    notes = []
    for name, digest in digests.items():
        if not (folder / name).is_file():
            notes.append(message("checks.data_missing", file=name))
        elif file_digest((folder / name).read_bytes()) != digest:
            notes.append(message("checks.data_changed", file=name))
    return notes[:3]
