"""Tells one installation of seqbook from another."""

import contextlib
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import seqbook
from seqbook.digests import short_digest

_COMPUTING = ("numpy", "torch", "keras", "tensorflow", "tensorflow-cpu", "sacrebleu", "opencc")


@cache
def code_digest() -> str:
    """Of seqbook's own code, and so of its limits too."""
    folders = [Path(seqbook.__path__[0]), Path(__file__).parent]
    files = [path for folder in folders for path in sorted(folder.rglob("*.*"))]
    sources = (path.read_bytes() for path in files if path.suffix in (".py", ".html", ".toml"))
    return short_digest(b"".join(sources))


@cache
def installation_digest() -> str:
    """Changes with our code, with Python, and with any installed library."""
    # Importing nbgrader puts setuptools' own copies on the path, which must not count as a change.
    folders = [folder for folder in map(Path, sys.path) if folder.name != "_vendor"]
    libraries = sorted({path.name for folder in folders for path in folder.glob("*-info")})
    return short_digest(f"{sys.version} {libraries} {code_digest()}".encode())


def versions() -> dict[str, str]:
    """What two machines must share if they are to give the same scores."""
    found = {"seqbook": code_digest(), "Python": "{}.{}".format(*sys.version_info)}
    for name in _COMPUTING:
        with contextlib.suppress(PackageNotFoundError):
            found[name.removesuffix("-cpu")] = version(name).partition("+")[0]
    return found
