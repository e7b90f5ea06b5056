"""Lists the files of a folder or zip file, with nested zip files opened as if they were folders.

Files are unpacked only if they are needed, and under numbers: a member's name is never a path.
"""

import contextlib
import errno
import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from seqbook.errors import SeqbookError
from seqbook.messages import problem
from seqbook.running import notebooks
from seqbook.running.notebooks import is_litter

MOST_FILES = 500_000
MOST_GIGABYTES = 20  # unpacked, in all
MOST_NESTED_FILES = 50_000
MOST_NESTED_GIGABYTES = 2
MOST_DEPTH = 4

_CLUTTER = {".DS_Store", ".git", ".ipynb_checkpoints", ".venv", ".conda", ".local", ".Trash"}
_UTF8_FLAG = 0x800
# What zipfile raises for a damaged, encrypted or strangely compressed member.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Upload:
    # The names of the folders and zip files that lead to it, and then its own.
    parts: tuple[str, ...]
    # The file, or the zip file of which it is a member. A folder's last part is "", and only
    # one that is a zip file has a path.
    path: Path | None = None
    member: zipfile.ZipInfo | None = None
    problem: str = ""
    size: int = 0
    # Its own date, and that of the outermost file of the download that holds it.
    saved: float = 0.0
    arrived: float = 0.0

    @property
    def is_hidden(self) -> bool:
        return any(map(is_litter, self.parts))

    @property
    def label(self) -> str:
        return "/".join(self.parts).rstrip("/")


def is_notebook(name: str) -> bool:
    # Browsers sometimes save a notebook as NAME.ipynb.json or NAME.ipynb.txt.
    return ".ipynb" in name.lower() and not is_zip(name)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


class Download:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files = self._bytes = self._written = 0
        self._open: tuple[Path, zipfile.ZipFile] | None = None

    def list_files(self, place: Path, may_be_any_file: bool = False) -> list[Upload]:
        if not place.exists():
            raise SeqbookError(f"{place} does not exist.")
        place = place.absolute()
        if place.is_dir():
            # A link at the top is the instructor's. One further down may be a student's.
            tops = [entry for entry in _entries(place) if not is_litter(entry.name)]
            return [file for t in tops for file in self._walk(t, (_text(t.name),), t.resolve())]
        if is_notebook(place.name) or (may_be_any_file and not is_zip(place.name)):
            return [_on_disk((_text(place.name),), place)]
        try:
            with zipfile.ZipFile(place) as archive:
                self._spend(place.name, len(archive.infolist()), _wanted_bytes(archive))
                return list(self._members(archive, place, (), depth=1))
        except _DAMAGE:
            raise SeqbookError(
                f"{place} is not a folder, a notebook or a whole zip file. If the download was cut "
                "short, fetch it again; if it is another kind of archive, unpack it."
            ) from None

    def list_folder(self, place: Path) -> list[Upload]:
        """As one student's, so that no link leads out of it."""
        files = self._walk(place.absolute(), (place.name,), place.resolve())
        return list(files) if place.is_dir() else []

    def unpacked(self, upload: Upload) -> Path | None:
        """None for a file that cannot be read."""
        if not (upload.member and upload.path):
            return upload.path
        if not self._open or self._open[0] != upload.path:
            self._open = upload.path, zipfile.ZipFile(upload.path)
        self._spend(upload.label, 0, upload.size)
        return self._unpack(self._open[1], upload.member, upload.parts).path

    def read(self, upload: Upload) -> bytes:
        path = self.unpacked(upload)
        return path.read_bytes() if path else b""

    def _spend(self, name: str, files: int, size: int) -> None:
        self._files, self._bytes = self._files + files, self._bytes + size
        if self._files > MOST_FILES or self._bytes > MOST_GIGABYTES * 10**9:
            raise SeqbookError(
                f"With {name}, the submissions come to more than {MOST_FILES:,} files or "
                f"{MOST_GIGABYTES} GB. Grade them in parts."
            )

    def _walk(self, path: Path, parts: tuple[str, ...], top: Path) -> Iterator[Upload]:
        self._spend(parts[0], 1, 0)
        if path.is_symlink() and len(parts) > 1 and not _is_file_inside(path, top):
            yield Upload(parts, problem=problem("link", name=parts[-1]))
        elif path.is_dir():
            yield Upload((*parts, ""))
            for entry in _entries(path):
                yield from self._walk(entry, (*parts, _text(entry.name)), top)
        elif not path.is_file():
            yield Upload(parts, problem=problem("not_a_file", name=parts[-1]))
        elif is_zip(path.name) and not any(map(is_litter, parts)):
            yield from self._nested(_on_disk(parts, path), path, depth=1)
        else:
            yield _on_disk(parts, path)

    def _members(
        self, archive: zipfile.ZipFile, path: Path, above: tuple[str, ...], depth: int
    ) -> Iterator[Upload]:
        for member in archive.infolist():
            if not (own := _parts(member)):
                continue
            parts = (*above, *own)
            if member.is_dir():
                yield Upload((*parts, ""))
            elif not _is_wanted(own[-1]) or any(map(is_litter, parts)):
                yield Upload(parts, path, member, size=member.file_size)
            elif (file := self._unpack(archive, member, parts)).path and is_zip(own[-1]):
                yield from self._nested(file, file.path, depth + 1)
            else:
                yield file

    def _unpack(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, parts: tuple[str, ...]
    ) -> Upload:
        name = parts[-1]
        if member.file_size > _most_bytes(name):
            most = f"{_most_bytes(name) // 10**6:,}"
            return Upload(parts, problem=problem("too_large", name=name, most=most))
        self._written += 1
        path = self._scratch / str(self._written)
        try:
            # zipfile stops at the size that the member declares, so a false one gains nothing.
            with archive.open(member) as packed, path.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # our disk's fault, and not the student's
            return Upload(parts, problem=problem("locked", name=name))
        saved = _saved(member)
        return Upload(parts, path, size=member.file_size, saved=saved, arrived=saved)

    def _nested(self, file: Upload, path: Path, depth: int) -> Iterator[Upload]:
        """One student's zip file past a limit costs only that student."""
        parts, name = file.parts, file.parts[-1]
        try:
            with zipfile.ZipFile(path) as archive:
                files, size = len(archive.infolist()), _wanted_bytes(archive)
                if depth > MOST_DEPTH:
                    why = problem("deep_zip", name=name, most=MOST_DEPTH)
                elif files > MOST_NESTED_FILES or size > MOST_NESTED_GIGABYTES * 10**9:
                    limits = {"files": MOST_NESTED_FILES, "gigabytes": MOST_NESTED_GIGABYTES}
                    why = problem("large_zip", name=name, **limits)
                else:
                    self._spend("/".join(parts), files, size)
                    yield replace(file, parts=(*parts, ""))
                    for inside in self._members(archive, path, parts, depth):
                        yield replace(inside, arrived=file.arrived)
                    return
        except _DAMAGE:
            why = problem("not_a_zip", name=name)
        yield replace(file, path=None, problem=why)


def _on_disk(parts: tuple[str, ...], path: Path) -> Upload:
    facts = path.stat()
    return Upload(parts, path, size=facts.st_size, saved=facts.st_mtime, arrived=facts.st_mtime)


def _is_clutter(name: str) -> bool:
    """Other hidden files are listed, since a notebook may read a `.env` of the student's."""
    return is_litter(name) and (name in _CLUTTER or name.startswith("._") or name[0] != ".")


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not _is_clutter(entry.name))


def _is_file_inside(link: Path, folder: Path) -> bool:
    return link.is_file() and link.resolve().is_relative_to(folder)


def _is_wanted(name: str) -> bool:
    return is_notebook(name) or is_zip(name)


def _most_bytes(name: str) -> int:
    return MOST_NESTED_GIGABYTES * 10**9 if is_zip(name) else notebooks.MOST_MEGABYTES * 10**6


def _wanted_bytes(archive: zipfile.ZipFile) -> int:
    members = [(m.filename.rpartition("/")[2], m.file_size) for m in archive.infolist()]
    return sum(size for name, size in members if _is_wanted(name) and size <= _most_bytes(name))


def _parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    """Empty for litter. A name that climbs out of its folder is read as if it did not."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:  # macOS and Info-ZIP write UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))
    return () if any(map(_is_clutter, parts)) else parts


def _saved(member: zipfile.ZipInfo) -> float:
    try:
        return datetime(*member.date_time).timestamp()
    except ValueError:
        return 0.0


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
