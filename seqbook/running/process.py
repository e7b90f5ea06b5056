"""Talks to a worker process, and stops it when it passes a limit."""

import contextlib
import json
import pickle
import queue
import threading
import time
from typing import Any

import psutil

from seqbook.checks.diagnosis.findings import Diagnosis
from seqbook.checks.recording import Observation
from seqbook.checks.text import plain_text
from seqbook.checks.values import decode
from seqbook.errors import SeqbookError
from seqbook.messages import Message, message
from seqbook.running.child import Child, family

MOST_GIGABYTES = 4
MOST_PROCESSES = 64
_MOST_REPLY_BYTES = 64 * 10**6
_POLL_SECONDS = 0.1
# Windows and macOS call a sleeping process running, so there only its processor time tells. A
# short pause in that may be a wait for a core or a virus scanner, and does not count.
_PAUSE_SECONDS = 0.0 if psutil.LINUX else 5.0
_AWAKE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) if psutil.LINUX else ()


class Stopped(Exception):
    """The learner's code ended the process or had to be stopped. `why` completes "It ..."."""

    def __init__(self, why: Message) -> None:
        super().__init__(why.render())
        self.why = why


class Crashed(Stopped):
    """The process ended without our stopping it."""


class Reply(Observation):
    """What a statement did comes with it. It is a student's word, so no score rests on that."""

    bound: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    # The exercises for which it called `check`.
    checked: tuple[str, ...] = ()
    # Whether it made a figure.
    drew: bool = False
    # A command that was not run, because it could have changed the machine.
    refused: str = ""
    # What the further probes of the same request saw.
    further: tuple[Observation, ...] = ()
    diagnosis: Diagnosis | None = None
    # For a plain nbgrader assignment: what a cell ended with, and as Base64 the files it wrote.
    last_value: str = ""
    is_numpy: bool = False
    files: tuple[tuple[str, str], ...] = ()


class Worker:
    def __init__(self, child: Child) -> None:
        self._child = child
        self.seconds_used = 0.0
        self._requests: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A worker that neither reads nor replies must not hold us up.
        threading.Thread(target=self._exchange, daemon=True).start()

    def ask(self, request: dict[str, Any], seconds: float) -> Reply:
        """Raises `Stopped`, after which the worker is of no more use, if no reply comes in time."""
        self._requests.put(request)
        line = self._supervise(seconds)
        try:
            reply = json.loads(line)
            if "fault" in reply:
                raise SeqbookError(plain_text(reply["fault"]))
            seen = Reply.model_validate(reply["seen"])
            decode([value for each in (seen, *seen.further) for value in each.values.values()])
            decode([figure for each in (seen, *seen.further) for figure in each.others])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if len(line) == _MOST_REPLY_BYTES:
                raise Stopped(message("running.too_much_data")) from None
            raise Crashed(message("running.crashed")) from None
        return seen

    def close(self) -> None:
        self._requests.put(None)
        self._child.end()
        for stream in (self._child.requests, self._child.replies):
            with contextlib.suppress(OSError):
                stream.close()

    def _exchange(self) -> None:
        while request := self._requests.get():
            try:
                pickle.dump(request, self._child.requests)  # only ever in this direction
                self._child.requests.flush()
                self._replies.put(self._child.replies.readline(_MOST_REPLY_BYTES))
            except (OSError, ValueError):
                self._replies.put(b"")

    def _reply_soon(self) -> bytes | None:
        try:
            return self._replies.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return None

    def _supervise(self, seconds: float) -> bytes:
        """Counts time spent computing or sleeping, but not time spent waiting for a free core."""
        deadline = self.seconds_used + seconds
        if (reply := self._reply_soon()) is not None:
            return reply
        last_cpu, last_time = self._usage()[0], time.monotonic()
        last_busy = last_time
        while reply is None:
            reply = self._reply_soon()
            (cpu, sleeping), now = self._usage(), time.monotonic()
            last_busy = now if cpu > last_cpu else last_busy
            idle = sleeping and cpu <= last_cpu and now - last_busy >= _PAUSE_SECONDS
            self.seconds_used += min(now - last_time, 1.0) if idle else max(cpu - last_cpu, 0.0)
            last_cpu, last_time = cpu, now
            if self.seconds_used > deadline and reply is None:
                raise Stopped(message("running.too_slow", seconds=f"{seconds:g}"))
        return reply

    def _usage(self) -> tuple[float, bool]:
        """Processor time so far, and whether all are asleep. Enforces the other limits."""
        members = family(self._child.process)
        if len(members) > MOST_PROCESSES:
            raise Stopped(message("running.too_many_processes", most=MOST_PROCESSES))
        cpu, memory, sleeping = 0.0, 0, True
        for process in members:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                sleeping &= process.status() not in _AWAKE
        limit = MOST_GIGABYTES * 10**9
        if memory > limit and sum(map(_own_share_of_memory, members)) > limit:
            raise Stopped(message("running.too_much_memory", gigabytes=MOST_GIGABYTES))
        return cpu, sleeping


def _own_share_of_memory(process: psutil.Process) -> int:
    """Slower to read than the resident size, but counts once what forked workers share."""
    with contextlib.suppress(psutil.NoSuchProcess):
        with contextlib.suppress(psutil.AccessDenied, AttributeError):
            return process.memory_full_info().pss
        return process.memory_info().rss
    return 0
