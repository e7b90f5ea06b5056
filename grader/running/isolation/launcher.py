"""A process that has imported the libraries and made the shell, and forks a worker on request.

It is told no solution, secret or probe, and never reads what a worker sends, so a worker inherits
nothing of value. Each request starts two processes:

    init     process 1 of the sandbox: it dies with the launcher, and all the others with it
    worker   runs the student's code
"""

import contextlib
import gc
import importlib
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NoReturn

READY = b"ready "
_MOST_VIEW_BYTES = 65_536

Job = Callable[[], None]


def main() -> None:
    preload(sys.argv[1:])
    serve_sandboxes()


def serve_sandboxes() -> None:
    """Each request is a pickled `View`."""

    @cache
    def init_for(request: bytes) -> Job:
        from grader.running.isolation.confinement import Mounts

        owner = os.geteuid(), os.getegid()
        return partial(_init, os.getpid(), owner, Mounts(pickle.loads(request)).enter)

    def start(request: bytes, channel: int) -> None:
        from grader.running.isolation.confinement import fork_apart

        _fork(init_for(request), channel, fork_apart)

    _serve(start)


def preload(libraries: Iterable[str]) -> None:
    gc.disable()  # importing leaves little to collect, and looking for it is slow
    # Whoever needs what fails here will meet the error again, and report it.
    with contextlib.suppress(Exception):
        importlib.import_module("grader.running.isolation.confinement").prepare()
    for name in libraries:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    if worker := sys.modules.get("seqbook.running.worker"):
        worker.warm_up()
    gc.freeze()  # or each worker's first collection copies every page that it shares with us
    gc.enable()


def serve(job: Job, prepare: Callable[[bytes], None] = lambda request: None) -> NoReturn:
    """Forks it for each request."""

    def start(request: bytes, channel: int) -> None:
        prepare(request)
        _fork(job, channel)

    _serve(start)


def _serve(start: Callable[[bytes, int], object]) -> NoReturn:
    """Standard input is a socket, on which each message carries a request and a channel."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps our children
    control = socket.socket(fileno=0)
    while (request := socket.recv_fds(control, _MOST_VIEW_BYTES, 1))[1]:
        channel = request[1][0]
        try:
            start(request[0], channel)
        except Exception as error:  # such as a missing libseccomp, of which the grader must hear
            _report(error, channel)
        os.close(channel)
    os._exit(0)  # the grader has gone


def forked(server: Job) -> socket.socket:
    """Runs a launcher in a copy of this process as it is now, and returns the way to it."""
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def alone() -> None:
        control.close()
        server()

    with theirs:
        _fork(alone, theirs.fileno())
    return control


def _fork(job: Job, channel: int = 1, fork: Callable[[], int] = os.fork) -> int:
    """Runs `job` in a child, whose standard input and output are the channel."""
    if child := fork():
        return child
    try:
        if channel != 1:
            os.dup2(channel, 0)  # this also closes the control socket
            os.dup2(channel, 1)
            os.close(channel)
        job()
    except Exception as error:
        _report(error)
    finally:
        os._exit(0)


def _report(error: Exception, channel: int = 1) -> None:
    with contextlib.suppress(OSError):  # whoever asked may have gone
        os.write(channel, f"{type(error).__name__}: {error}\n".encode())


def _init(launcher: int, owner: tuple[int, int], enter_view: Job) -> None:
    from grader.running.isolation import confinement, kernel

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    confinement.become_ordinary(*owner)
    kernel.die_with_parent()
    known_as, parent = kernel.outer_process_ids()
    if parent != launcher:
        return
    os.setsid()  # out of the process group that we share with the other sandboxes
    enter_view()
    _wait_for(_fork(partial(_work, known_as)))


def _work(init: int) -> None:
    from grader.running.isolation import confinement

    confinement.restrict()
    begin_work(init)


def say_ready(process: int) -> None:
    """Names the process that the grader is to watch, with all below it."""
    os.write(1, b"%s%d\n" % (READY, process))


def begin_work(watched: int) -> None:
    say_ready(watched)
    importlib.import_module("seqbook.running.worker").main()


def _wait_for(child: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while os.wait()[0] != child:
        pass  # an orphan, which process 1 has to reap
    os._exit(0)
