"""Packs this very seqbook, without its solutions, and names the libraries that it has here."""

import io
import re
import stat
import sys
import zipfile
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

import seqbook
from seqbook.content import CONTENT
from seqbook.learner_wheel import translations_for

INSTALLER = Path(__file__).with_name("install.py")
_IMPORTED = re.compile(r"^[ \t]*(?:from|import) (\w+)", re.MULTILINE)
# Without what follows, such as "+cpu", which names a build for one system.
_VERSION = re.compile(r"\d[\w.!]*")
# These come with a Python, and ours must never be looked for on a package index.
_NOT_PINNED = {"pip", "setuptools", "wheel", "seqbook"}


def bundle(sources: Iterable[str]) -> dict[str, bytes]:
    """By name. `sources` is the assignments' code, which may import libraries of its own."""
    files = {
        f"code/{path.relative_to(package.parent).as_posix()}": path.read_bytes()
        for package in (Path(seqbook.__path__[0]), Path(__file__).parents[2])
        for path in sorted(package.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    ours = [folder.name for folder in sorted(CONTENT.glob("exercises/*"))]
    files |= {f"code/{name}": path.read_bytes() for name, path in translations_for(ours).items()}
    versions = _versions()
    texts = {
        "python.txt": ["{}.{}".format(*sys.version_info)],
        "requirements.txt": [*_our_requirements(), *sorted(_imported(sources) & versions.keys())],
        "constraints.txt": [f"{name}=={version}" for name, version in sorted(versions.items())],
    }
    files |= {name: "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    return files | {INSTALLER.name: INSTALLER.read_bytes()}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes, on any system. Scripts can be run."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry, is_script = zipfile.ZipInfo(name), content.startswith(b"#!")
            entry.create_system = 3  # Unix, or the mode would be ignored
            entry.external_attr = (stat.S_IFREG | (0o755 if is_script else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _our_requirements() -> list[str]:
    return [line for line in metadata.requires("seqbook") or [] if "extra ==" not in line]


def _imported(sources: Iterable[str]) -> set[str]:
    providers = metadata.packages_distributions()
    modules = {module for source in sources for module in _IMPORTED.findall(source)}
    names = {_normal(name) for module in modules for name in providers.get(module, [])}
    # Ours are left to their own lines, which know what each system calls them.
    return names - {_normal(re.split(r"[^\w.-]", line)[0]) for line in _our_requirements()}


def _versions() -> dict[str, str]:
    """Of all that was installed from an index. One of that name there may be a stranger's."""
    found: dict[str, str] = {}
    for each in metadata.distributions():
        name, version = _normal(each.name or ""), _VERSION.match(each.version or "")
        is_own = each.read_text("direct_url.json") and "conda" not in str(
            each.read_text("INSTALLER")
        )
        if name and version and name not in _NOT_PINNED and not is_own:
            found.setdefault(name, version[0])
    if tensorflow := found.get("tensorflow") or found.get("tensorflow-cpu"):
        found |= {"tensorflow": tensorflow, "tensorflow-cpu": tensorflow}
    return found


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
