"""Keeps a judge for each notebook that runs at once, and replaces any that fails."""

import contextlib
import os
import pickle
import queue
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from grader.running.isolation.preloading import ALWAYS, libraries_for
from grader.running.isolation.sandbox import Launcher
from grader.running.isolation.view import view_without
from grader.running.jobs import FOR_FEW, FOR_MANY, Failure, Judged, failure, read_reply
from seqbook.checks.recording import Recording
from seqbook.errors import SeqbookError
from seqbook.running.notebooks import Notebook
from seqbook.running.session import fetch_data


@dataclass(frozen=True)
class _Judge:
    requests: BinaryIO
    replies: BinaryIO

    def ask(self, request: bytes) -> Judged | Failure:
        self.requests.write(request)
        self.requests.flush()
        if not (line := self.replies.readline()).endswith(b"\n"):
            raise SeqbookError("The process that judged it was ended. Grade again.")
        return read_reply(line)

    def close(self) -> None:
        for stream in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                stream.close()


class Judges:
    """The libraries load as soon as they are known, while the hidden probes are still to draw."""

    def __init__(self) -> None:
        self._launcher, self._libraries, self._request = _launcher(), b"", FOR_MANY
        self._lock, self._briefing, self._is_closed = threading.Lock(), b"", False
        self._idle: queue.SimpleQueue[_Judge] = queue.SimpleQueue()

    def load_libraries(self, visible: Recording) -> None:
        """Call it once, before all else."""
        self._libraries = " ".join(libraries_for(visible)).encode()
        self._launcher.tell(self._libraries)

    def brief(self, recording: Recording, private: list[Path], are_few: bool = False) -> None:
        """Call it while no notebook is running. A few are spared what pays only over many forks."""
        self._request = FOR_FEW if are_few else FOR_MANY
        fetch_data(recording)  # before the view, which has only the data files that exist
        path = [str(Path(place).absolute()) for place in sys.path]
        self._briefing = pickle.dumps((recording, view_without(private), dict(os.environ), path))
        self._dismiss()

    def judge(self, notebook: Notebook) -> Judged | Failure:
        """Several threads may call it at once."""
        judge, request = None, pickle.dumps(notebook)
        try:
            with contextlib.suppress(queue.Empty):
                judge = self._idle.get_nowait()
            if not judge:
                judge, request = self._fork(), self._briefing + request
            reply = judge.ask(request)
        except Exception as error:
            reply = failure(error)
        if judge and isinstance(reply, Judged):
            self._idle.put(judge)
        elif judge:  # or it might fail on one notebook after another, faster than the others
            judge.close()
        return reply

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._launcher.close()
        self._dismiss()

    def _fork(self) -> _Judge:
        with self._lock:
            if self._launcher.has_died() and not self._is_closed:
                self._launcher.close()
                self._launcher = _launcher()
                self._launcher.tell(self._libraries)
        return _Judge(*self._launcher.fork(self._request)[1:])

    def _dismiss(self) -> None:
        with contextlib.suppress(queue.Empty):
            while True:
                self._idle.get_nowait().close()


def _launcher() -> Launcher:
    return Launcher("grader.running.judge", ALWAYS)
