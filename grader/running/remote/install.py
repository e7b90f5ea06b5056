"""Gives a bundle the Python and the libraries that the instructor has: `install.py FOLDER`.

It runs under whatever `python3` the machine has, from 3.8 on, and imports nothing of ours. It needs
no root, and all that it says goes to standard error.
"""

from __future__ import annotations

import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# PyPI's PyTorch for Linux brings gigabytes of CUDA, which grading never uses.
_TORCH_INDEX = os.environ.get("SEQBOOK_TORCH_INDEX") or "https://download.pytorch.org/whl/cpu"
_FETCH_PYTHON = """
import asyncio, sys, rattler
async def fetch(version, target, cache):
    system, gateway = rattler.VirtualPackage.detect(), rattler.Gateway(cache)
    wanted = [f"python={version}", "pip"]
    found = await rattler.solve(["conda-forge"], wanted, gateway, virtual_packages=system)
    await rattler.install(found, target, cache_dir=cache, show_progress=False)
asyncio.run(fetch(*sys.argv[1:]))
"""


def install(bundle: Path, home: Path) -> Path:
    """Returns that Python. It does nothing if the last bundle wanted the same."""
    version = (bundle / "python.txt").read_text("utf-8").strip()
    lists = [bundle / name for name in ("requirements.txt", "constraints.txt")]
    wanted = version.encode() + b"".join(path.read_bytes() for path in lists)
    environment, installed = home / "environment", home / "installed.txt"
    python = environment / "bin" / "python"
    if python.exists() and installed.exists() and installed.read_bytes() == wanted:
        return python
    print(f"Installing in {home}, which takes some minutes the first time.", file=sys.stderr)
    home.mkdir(parents=True, exist_ok=True)
    installed.unlink(missing_ok=True)
    if not _succeeds(python, "-c", f"import pip, sys; assert sys.version.startswith('{version}.')"):
        _make_environment(environment, version)
    _install_libraries(python, *lists)
    installed.write_bytes(wanted)
    return python


def _make_environment(environment: Path, version: str) -> None:
    """From the machine's own Python if it has that version, and otherwise from conda-forge's."""
    shutil.rmtree(environment, ignore_errors=True)
    if _succeeds(f"python{version}", "-m", "venv", environment):
        _pip(environment / "bin/python", "--upgrade", "pip")  # an old one takes far longer
        return
    shutil.rmtree(environment, ignore_errors=True)
    if not _succeeds(sys.executable, "-m", "pip", "--version"):
        sys.exit(f"This needs the system's package python3-pip, or python{version}-venv.")
    with tempfile.TemporaryDirectory(dir=environment.parent) as tools:
        fetch = ["env", f"PYTHONPATH={tools}", sys.executable, "-c", _FETCH_PYTHON]
        if not (
            _pip(sys.executable, "--target", tools, "py-rattler>=0.9,<0.31")
            and _succeeds(*fetch, version, environment, Path(tools, "cache"), quietly=False)
        ):
            sys.exit(f"Python {version} could not be fetched. Install it, with its venv module.")


def _install_libraries(python: Path, requirements: Path, constraints: Path) -> None:
    for pin in re.findall(r"(?m)^torch==.+", constraints.read_text("utf-8")):
        # It may be here already, or on a mirror. If it is nowhere, the usual build will do.
        for_cpu = ["--no-deps", "--retries", "1", f"{pin}+cpu"]
        if not _pip(python, *for_cpu, quietly=True):
            _pip(python, *for_cpu, "--index-url", _TORCH_INDEX, quietly=True)
    if not _pip(python, "-r", requirements, "-c", constraints):
        print("Your libraries' versions cannot all be had here. Trying others.", file=sys.stderr)
        if not _pip(python, "-r", requirements):
            sys.exit("The libraries could not be installed. pip's own message is above.")


def _pip(python: str | Path, *arguments: str | Path, quietly: bool = False) -> bool:
    options = ["--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check"]
    return _succeeds(python, "-m", "pip", "install", *options, *arguments, quietly=quietly)


def _succeeds(*command: str | Path, quietly: bool = True) -> bool:
    output = subprocess.DEVNULL if quietly else sys.stderr.fileno()
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    except OSError:
        return False
    return done.returncode == 0


def become_server(size: int) -> None:
    """Takes a zipped bundle from standard input, installs it, and leaves the rest to `server`."""
    if sys.platform != "linux":
        sys.exit("The server does not run Linux.")
    import fcntl

    packed = sys.stdin.buffer.read(size)
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "seqbook", "server")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    bundle = home / hashlib.sha256(packed).hexdigest()[:16]
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not bundle.exists():
            unfinished = tempfile.mkdtemp(dir=home)
            zipfile.ZipFile(io.BytesIO(packed)).extractall(unfinished)
            Path(unfinished).rename(bundle)
        python = install(bundle, home)
    os.chdir(bundle / "code")
    os.execv(python, [str(python), "-E", "-s", "-m", "grader.running.remote.server"])


if __name__ == "__main__":
    install(Path(__file__).resolve().parent, Path(sys.argv[1]))
