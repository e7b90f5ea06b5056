"""A process that has imported the libraries and made the shell, and forks a worker on request.

It is told no solution, secret or probe, and never reads what a worker sends, so a worker inherits
nothing of value. Each request starts three processes, and each dies with the one above it:

    keeper   stays outside the new process ids, where the grader can watch it
    init     process 1 of the sandbox: when it ends, the kernel ends all the others
    worker   runs the student's code
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from grader.running.isolation.view import View

READY = b"ready\n"
_MOST_VIEW_BYTES = 65_536


def main() -> None:
    preload(sys.argv[1:])
    own_id = os.getpid()
    serve(lambda request: _keep(View.model_validate_json(request), own_id))


def preload(libraries: list[str]) -> None:
    for name in ("grader.running.isolation.confinement", *libraries):
        with contextlib.suppress(Exception):  # whoever needs it will meet the error, and report it
            importlib.import_module(name)
    if shell := sys.modules.get("seqbook.running.shell"):
        shell.the_shell()
    gc.freeze()  # or each worker's first collection copies every page that it shares with us


def serve(job: Callable[[bytes], None]) -> NoReturn:
    """Standard input is a socket, on which each message carries a request and a channel."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps the keepers
    control = socket.socket(fileno=0)
    while (request := socket.recv_fds(control, _MOST_VIEW_BYTES, 1))[1]:
        keeper = _fork(partial(job, request[0]), channel := request[1][0])
        os.close(channel)
        control.send(str(keeper).encode())
    os._exit(0)  # the grader has gone


def _fork(job: Callable[[], None], channel: int = 1) -> int:
    """Runs `job` in a child, whose standard input and output are the channel."""
    if child := os.fork():
        return child
    try:
        if channel != 1:
            os.dup2(channel, 0)  # this also closes the control socket
            os.dup2(channel, 1)
            os.close(channel)
        job()
    except Exception as error:
        os.write(1, f"{type(error).__name__}: {error}\n".encode())
    finally:
        os._exit(0)


def _keep(view: View, launcher: int) -> None:
    from grader.running.isolation import confinement, kernel

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    confinement.enter_namespaces()
    kernel.die_with_parent()
    if os.getppid() == launcher:
        _wait_for(_fork(lambda: _init(view)))


def _init(view: View) -> None:
    from grader.running.isolation import confinement, kernel

    os.setsid()  # out of the process group that we share with the other sandboxes
    confinement.enter_view(view)
    kernel.die_with_parent()
    _wait_for(_fork(_work))


def _work() -> None:
    from grader.running.isolation import confinement

    confinement.restrict()
    begin_work()


def begin_work() -> None:
    os.write(1, READY)
    importlib.import_module("seqbook.running.worker").main()


def _wait_for(child: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while os.wait()[0] != child:
        pass  # an orphan, which process 1 has to reap
    os._exit(0)
