"""Writes the learner's wheel: the library, checks and hints, with no solutions and no grader.

`seqbook init` makes it with no network and no build tools, and the site makes it with nothing of
ours installed, so this uses only the standard library.
"""

import base64
import contextlib
import hashlib
import io
import tomllib
import zipfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from seqbook.content import CONTENT
from seqbook.files import write_atomically

# In a learner's folder, and in the wheel of a course that has a language: the default one.
LANGUAGE_FILE = ".seqbook-language"
_PACKAGES = Path(__file__).resolve().parent.parent
_TAG = "py3-none-any"
_WHEEL = f"Wheel-Version: 1.0\nGenerator: seqbook\nRoot-Is-Purelib: true\nTag: {_TAG}\n"


def wheel_name() -> str:
    return f"seqbook-{_project()['version']}-{_TAG}.whl"


def write_wheel(folder: Path, assignments: Iterable[Path], language: str | None = None) -> Path:
    """With the checks and hints in those folders. It replaces the wheel of another version."""
    path, files = folder / wheel_name(), _files([*assignments])
    if language:
        files[f"seqbook_content/{LANGUAGE_FILE}"] = f"{language}\n".encode()
    info = _info_folder(path)
    files |= {f"{info}/{name}": text.encode() for name, text in _metadata().items()}
    lines = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*lines, f"{info}/RECORD,,\n"]).encode()
    if _stored(path, f"{info}/RECORD") != files[f"{info}/RECORD"]:
        write_atomically(path, _zipped(files), durable=False)
    for other in set(folder.glob(f"seqbook-*-{_TAG}.whl")) - {path}:
        if _stored(other, f"{_info_folder(other)}/WHEEL") == _WHEEL.encode():
            other.unlink()
    return path


def translations_for(assignments: Iterable[str]) -> dict[str, Path]:
    """What checking those takes in Chinese, by each file's installed name. It has no rubric."""
    catalogues = ["messages", "probes", *(f"exercises/{name}" for name in assignments)]
    paths = [CONTENT / "translations/terms.toml", CONTENT / "book/glossary.md"]
    paths += [CONTENT / f"translations/zh-TW/{name}.po" for name in catalogues]
    return {_installed_as(path): path for path in paths if path.is_file()}


def _installed_as(path: Path) -> str:
    return f"seqbook_content/{path.relative_to(CONTENT).as_posix()}"


@cache
def _project() -> dict[str, Any]:
    settings = tomllib.loads((CONTENT / "pyproject.toml").read_text("utf-8"))
    return settings["project"] | settings["tool"]["seqbook"]["learner-wheel"]


def _info_folder(wheel: Path) -> str:
    return wheel.name.replace(f"-{_TAG}.whl", ".dist-info")


def _files(assignments: list[Path]) -> dict[str, bytes]:
    paths = {
        path.relative_to(_PACKAGES).as_posix(): path
        for package in ("seqbook", "seqbook_cli")
        for path in (_PACKAGES / package).rglob("*.*")
        if path.suffix in (".py", ".toml") and not path.parent.name.startswith(".")
    }
    for path in [CONTENT / "pyproject.toml", CONTENT / "LICENSE", *CONTENT.glob("book/results/*")]:
        paths[_installed_as(path)] = path
    paths |= translations_for(["project", *(folder.name for folder in assignments)])
    for folder in assignments:
        for name in (f"{folder.name}.checks.json", f"{folder.name}.hints.toml"):
            paths[f"seqbook_content/exercises/{folder.name}/{name}"] = folder / name
    return {name: path.read_bytes() for name, path in sorted(paths.items()) if path.is_file()}


def _metadata() -> dict[str, str]:
    project = _project()
    fields = [
        "Metadata-Version: 2.1",
        "Name: seqbook",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"License: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in project["dependencies"]),
    ]
    return {
        "METADATA": "\n".join(fields) + "\n",
        "WHEEL": _WHEEL,
        "entry_points.txt": f"[console_scripts]\nseqbook = {project['scripts']['seqbook']}\n",
    }


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def _stored(wheel: Path, name: str) -> bytes | None:
    with contextlib.suppress(Exception), zipfile.ZipFile(wheel) as archive:  # however damaged
        return archive.read(name)
    return None


def _zipped(files: dict[str, bytes]) -> bytes:
    """With no dates, so that the same files give the same wheel."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=6)
    return buffer.getvalue()
