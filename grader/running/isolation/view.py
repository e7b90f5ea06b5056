"""What a student's process can see of this machine. Everything else does not exist for it."""

import site
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import seqbook

_SYSTEM = [
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/usr/share/zoneinfo"),
    *("/sys/devices/system/cpu", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"),
]
# Not the whole prefix, where `python -m venv .` would put the instructor's other files.
_IN_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg")
_INSTALLED_COURSE = "seqbook_content"


class View(NamedTuple):
    readable: list[Path]
    # Blanked out, where they lie inside something readable.
    hidden: list[Path]


def view_without(private: Iterable[Path]) -> View:
    """Python, the system's libraries and the training data, less the `private` paths."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    packages = [
        *site.getsitepackages(),
        *[site.getusersitepackages()] * bool(site.ENABLE_USER_SITE),
    ]
    wanted = [
        *map(Path, [*_SYSTEM, *packages]),
        *(prefix / name for prefix in prefixes for name in _IN_PREFIX),
        Path(seqbook.__file__).parent,
        *training_data(),
    ]
    # Under both names, because a program may reach a path with or without its links.
    found = {name for path in wanted if path.exists() for name in (path, path.resolve())}
    readable = sorted(path for path in found if not found.intersection(path.parents))
    patterns = [f"{above}*-packages/{_INSTALLED_COURSE}" for above in ("python*/", "")]
    solutions = [copy for path in found for pattern in patterns for copy in path.glob(pattern)]
    solutions += [Path(folder) / _INSTALLED_COURSE for folder in packages]
    hidden = {path.resolve() for path in [*private, *solutions] if path.exists()}
    return View(readable=readable, hidden=sorted(hidden))


def training_data() -> list[Path]:
    from seqbook.data.fetch import places_of, registry  # slow, and a launcher needs only `View`

    files = [file for files in registry().values() for file in files if not file.held_out]
    return [place for file in files for place in places_of(file)]
