"""Confines workers without namespaces or Landlock, in a container where we are root.

They run as another user, so file permissions keep them out. That suits a machine which is thrown
away after one student's work, such as Gradescope's.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import psutil

from grader.running.isolation import kernel, launcher
from grader.running.isolation.sandbox import request_worker
from seqbook.errors import SeqbookError
from seqbook.running.child import Child, family

USER_ID = 61_000  # far from any that a system gives out, so it owns nothing
_OPEN_TO_ALL = [Path(folder) for folder in ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")]


class OtherUser:
    """Make it before reading anything private: workers get a copy of this process as it is now.

    So the libraries take memory once, for the workers and for us.
    """

    def __init__(self, libraries: list[str]) -> None:
        if os.geteuid() != 0:
            raise SeqbookError("Only root can run students' code as another user.")
        kernel.adopt_orphans()  # so that a process which leaves its parent is still found
        launcher.preload(libraries)
        self._control = launcher.forked(lambda: launcher.serve(_work))

    def keep_out(self, private: list[Path]) -> None:
        """Closes those to the user, and all that lies in /tmp and its like, and makes sure."""
        as_them: dict[str, Any] = {"user": USER_ID, "group": USER_ID, "extra_groups": []}
        _clear_away()
        for path in [*private, *_left_in_the_open()]:
            if not path.is_symlink():
                path.chmod(path.stat().st_mode & 0o700)
                if subprocess.run(["test", "-r", path], **as_them).returncode == 0:
                    raise SeqbookError(f"{path} cannot be kept from students' code.")

    def start(self) -> Child:
        return Child(*request_worker(self._control, b"start"), _clear_away)


def _work() -> None:
    from grader.running.isolation import confinement

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    with contextlib.suppress(OSError):
        confinement.go_first_if_memory_runs_out()
    kernel.become(USER_ID)
    os.chdir(scratch := tempfile.mkdtemp(dir="/tmp"))
    confinement.settle(home=scratch)
    try:
        confinement.filter_calls()
    except OSError as error:
        print(f"Warning: without seccomp, students' code has the network: {error}", file=sys.stderr)
    launcher.begin_work(os.getpid())


def _clear_away() -> None:
    """Or a worker that has seen hidden inputs could tell the next, whose words are shown."""
    while left := _the_users_processes():
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(left, timeout=0.1)
    for path in (path for path in _left_in_the_open() if path.lstat().st_uid == USER_ID):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _left_in_the_open() -> list[Path]:
    return [path for folder in _OPEN_TO_ALL if folder.is_dir() for path in folder.iterdir()]


def _the_users_processes() -> list[psutil.Process]:
    """Among our own descendants."""
    found = []
    for process in family(psutil.Process()):
        with contextlib.suppress(psutil.Error):
            if process.uids().real == USER_ID:
                found.append(process)
    return found
