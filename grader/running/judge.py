"""A process that judges one notebook after another, outside the sandboxes in which they run.

Judges are forked from a process that has imported the assignment's libraries, and has been told
nothing else. Before it reads a probe, each forks a launcher of its own. So the libraries are
imported once, no sandbox inherits a secret, and no process serves all the cores.
"""

import os
import pickle
import signal
import socket
import sys
from collections.abc import Iterator
from functools import cache, partial

from grader.running.isolation import kernel, launcher
from grader.running.isolation.sandbox import start_isolated
from grader.running.jobs import FOR_MANY, judge_job

_MOST_NAME_BYTES = 65_536


def main() -> None:
    launcher.preload(_libraries())
    launcher.serve(partial(_judge, os.getpid()), _prepare)


def _libraries() -> Iterator[str]:
    """An assignment's own are named later, so that the others load while it is not yet known."""
    yield from sys.argv[1:]
    yield from os.read(0, _MOST_NAME_BYTES).decode().split()


@cache
def _prepare(request: bytes) -> None:
    if request == FOR_MANY:
        kernel.use_huge_pages()


def _judge(parent: int) -> None:
    """Reads its pickled briefing, and then answers each notebook with a line of JSON."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    kernel.die_with_parent()
    if os.getppid() != parent:
        return
    control = launcher.forked(launcher.serve_sandboxes)
    launcher.say_ready(os.getpid())
    with socket.socket(fileno=os.dup(0)) as channel, channel.makefile("rwb") as stream:
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 1)  # a probe's measure may print
        recording, view, environment, path = pickle.load(stream)
        # An author's probes may need these. The launcher, and so the sandboxes, have neither.
        os.environ |= environment
        sys.path += path
        start = partial(start_isolated, control, view)
        while True:
            judged = judge_job(recording, start, pickle.load(stream))
            channel.sendall(judged.model_dump_json().encode() + b"\n")
