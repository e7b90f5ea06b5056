"""Confines a worker without namespaces or Landlock, in a container where we are root.

It runs as another user, so file permissions keep it out. That suits a machine that is thrown away
after one notebook, such as Gradescope's: what it leaves in /tmp stays there.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import psutil

from grader.running.isolation import kernel
from seqbook.errors import SeqbookError
from seqbook.running.child import Child, clean_environment, command_for, family

USER_ID = 61_000  # far from any that a system gives out, so it owns nothing
_AS_THE_USER: dict[str, Any] = {"user": USER_ID, "group": USER_ID, "extra_groups": []}


def keep_out(private: list[Path]) -> None:
    """Closes those files and folders to the user, and makes sure of it."""
    if os.geteuid() != 0:
        raise SeqbookError("Only root can run students' code as another user.")
    for path in private:
        if not path.is_symlink() and path.stat().st_uid != USER_ID:
            path.chmod(path.stat().st_mode & 0o700)
            if subprocess.run(["test", "-r", path], **_AS_THE_USER).returncode == 0:
                raise SeqbookError(f"{path} cannot be kept from students' code.")


def start_as_other_user() -> Child:
    kernel.adopt_orphans()  # so that a process which leaves its parent is still found
    scratch = tempfile.mkdtemp(prefix="seqbook-")
    os.chown(scratch, USER_ID, USER_ID)
    process = psutil.Popen(
        command_for(__name__),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=scratch,
        env=clean_environment(),
        start_new_session=True,
        **_AS_THE_USER,
    )

    def end() -> None:
        while left := _the_users_processes():
            for each in left:
                with contextlib.suppress(psutil.Error):
                    each.kill()
            psutil.wait_procs(left, timeout=0.1)
        process.wait()
        shutil.rmtree(scratch, ignore_errors=True)

    return Child(process, process.stdin, process.stdout, end)


def _the_users_processes() -> list[psutil.Process]:
    """Among our own descendants."""
    found = []
    for process in family(psutil.Process()):
        with contextlib.suppress(psutil.Error):
            if process.uids().real == USER_ID:
                found.append(process)
    return found


def main() -> None:
    """The worker's own process, which is the user's already."""
    from grader.running.isolation import confinement
    from seqbook.running import worker

    kernel.gain_no_privileges()
    with contextlib.suppress(OSError):
        confinement.go_first_if_memory_runs_out()
    confinement.settle(home=str(Path.cwd()))
    try:
        confinement.filter_calls()
    except OSError as error:
        print(f"Warning: without seccomp, students' code has the network: {error}", file=sys.stderr)
    worker.main()
