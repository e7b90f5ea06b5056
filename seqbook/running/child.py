"""Starts a worker as an ordinary process, with the user's own rights."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import psutil

import seqbook
from seqbook.data.fetch import cache_folder

_INHERITED = ["PATH", "HOME", "LD_LIBRARY_PATH", "XDG_CACHE_HOME", "SYSTEMROOT", "USERPROFILE"]
_FIXED = {
    # One thread and one hash seed, so that the same work gets the same score.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "-1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "PYTHONBREAKPOINT": "0",
    "LOKY_MAX_CPU_COUNT": "2",  # joblib would start a process for each of a server's cores
    # Code that calls an installer by itself installs nothing.
    "PIP_DRY_RUN": "1",
    "PIP_NO_INDEX": "1",
    "CONDA_DRY_RUN": "1",
    "CONDA_OFFLINE": "1",
    "UV_OFFLINE": "1",
}


@dataclass(frozen=True)
class Child:
    """A running worker, however it was started."""

    process: psutil.Process
    requests: BinaryIO
    replies: BinaryIO
    # Ends it and all that it started.
    end: Callable[[], None]


Start = Callable[[], Child]


def start_plain() -> Child:
    scratch = tempfile.TemporaryDirectory(prefix="seqbook-", ignore_cleanup_errors=True)
    process = psutil.Popen(
        command_for("seqbook.running.worker"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=scratch.name,
        env=clean_environment() | {"TMPDIR": scratch.name},
        start_new_session=True,
    )

    def end() -> None:
        for member in family(process):
            with contextlib.suppress(psutil.Error):
                member.kill()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # children that have outlived their parent
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        scratch.cleanup()

    return Child(process, process.stdin, process.stdout, end)


def family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def command_for(module: str) -> list[str]:
    """Runs the module's `main` from this copy of seqbook, even if PYTHONPATH led to it."""
    home = str(Path(seqbook.__file__).parent.parent)
    find_us = f"import sys; {home!r} in sys.path or sys.path.insert(0, {home!r})"
    return [sys.executable, "-P", "-c", f"{find_us}; from {module} import main; main()"]


def clean_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folders = {"SEQBOOK_CACHE": cache_folder(), "SEQBOOK_DATA": os.environ.get("SEQBOOK_DATA")}
    absolute = {n: str(Path(f).expanduser().resolve()) for n, f in folders.items() if f}
    # As in Jupyter, `!python` is the notebook's own Python.
    path = os.pathsep.join([str(Path(sys.executable).parent), inherited.get("PATH", os.defpath)])
    return inherited | absolute | _FIXED | {"PATH": path}
