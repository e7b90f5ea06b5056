"""Gives the grader isolated workers, or says why this machine cannot."""

import contextlib
import functools
import pickle
import socket
import subprocess
import sys
import time
from typing import BinaryIO

import psutil

from grader.running.isolation.launcher import READY
from grader.running.isolation.view import View, view_without
from seqbook.errors import SeqbookError
from seqbook.running.child import Child, clean_environment, command_for

_WHAT_IT_NEEDS = """\
Isolation needs Linux 5.13 or later with libseccomp and user namespaces.
  Ubuntu 24.04 or later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Docker:                --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\
                         --security-opt systempaths=unconfined"""


class NoIsolation(SeqbookError):
    """This machine cannot confine a process."""


class Launcher:
    """Our end of a module's `main`, which imports the libraries and then forks on request."""

    def __init__(self, module: str, libraries: list[str]) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._launcher = subprocess.Popen(
                [*command_for(module), *libraries],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=clean_environment(),
                start_new_session=True,
            )

    def tell(self, message: bytes) -> None:
        """For a `main` that waits for one before it serves. If it has died, `fork` will say so."""
        with contextlib.suppress(OSError):
            self._control.send(message)

    def fork(self, request: bytes) -> tuple[psutil.Process, BinaryIO, BinaryIO]:
        return request_worker(self._control, request)

    def has_died(self) -> bool:
        return self._launcher.poll() is not None

    def close(self) -> None:
        self._launcher.kill()
        self._launcher.wait()
        self._control.close()


class Sandbox(Launcher):
    def __init__(self, libraries: list[str]) -> None:
        super().__init__("grader.running.isolation.launcher", libraries)

    def start(self, view: View) -> Child:
        return start_isolated(self._control, view)


def start_isolated(launcher: socket.socket, view: View) -> Child:
    init, requests, replies = request_worker(launcher, pickle.dumps(view))
    return Child(init, requests, replies, lambda: _end(init))


def request_worker(
    launcher: socket.socket, request: bytes
) -> tuple[psutil.Process, BinaryIO, BinaryIO]:
    """The process that the launcher has started, and the files for its requests and replies."""
    ours, theirs = socket.socketpair()
    with ours:  # it stays open for as long as the two files do
        with theirs:
            socket.send_fds(launcher, [request], [theirs.fileno()])
        requests, replies = ours.makefile("wb"), ours.makefile("rb")
    if not (answer := replies.readline()).startswith(READY):
        cause = answer.decode(errors="replace").strip() or "its process ended"
        raise NoIsolation(f"Students' code cannot be isolated here ({cause}).")
    return psutil.Process(int(answer.removeprefix(READY))), requests, replies


def _end(init: psutil.Process) -> None:
    """Process 1 is the last of a sandbox to go, so when it has gone nothing is left."""
    with contextlib.suppress(psutil.NoSuchProcess):
        init.kill()
        while init.status() != psutil.STATUS_ZOMBIE and init.is_running():
            time.sleep(0.002)


@functools.cache
def require_isolation() -> None:
    """Tries it out, so that `grade` can refuse before it changes anything."""
    if sys.platform != "linux":
        raise NoIsolation("Students' code cannot be isolated on this system: that needs Linux.")
    try:
        with contextlib.closing(Sandbox([])) as sandbox:
            sandbox.start(view_without([])).end()
    except (NoIsolation, OSError) as error:
        raise NoIsolation(f"{error}\n{_WHAT_IT_NEEDS}") from None
