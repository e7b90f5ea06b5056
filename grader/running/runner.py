"""Runs notebooks on this machine."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from grader.parallel import as_they_end
from grader.running.isolation.sandbox import NoIsolation, require_isolation
from grader.running.jobs import Failure, Judged, judge_job
from grader.running.judges import Judges
from seqbook.checks.recording import Recording
from seqbook.running.child import start_plain
from seqbook.running.notebooks import Notebook
from seqbook.running.session import fetch_data

_ELSEWHERE = """\
To have a Linux machine run the notebooks, add --server USER@HOST. It needs only your SSH login,
and the course stays here. Without a server, use the container: docs/server.md describes both.
If you trust the code, or this machine holds nothing else, add --no-isolation."""
_MANY = 12  # notebooks, from which faster forks repay the time that it takes to prepare them

# Each notebook comes with a number, which goes back with its result.
Job = tuple[int, Notebook]
Replies = Iterator[tuple[int, Judged | Failure]]
Run = Callable[[Recording, Iterator[Job]], Replies]


class Runner(Protocol):
    """Where the notebooks are run."""

    @property
    def isolate(self) -> bool: ...

    def require_ready(self) -> None:
        """Raises now what would stop every notebook later."""

    def started_for(self, recording: Recording) -> contextlib.AbstractContextManager[Run]:
        """Starts what can start before the hidden probes are drawn."""


@dataclass
class LocalRunner:
    jobs: int
    isolate: bool
    # What must stay out of sight even if it lies among Python's or the system's own folders.
    private: list[Path]
    # Started ahead, to do their imports while the download is read.
    _spare: Judges | None = None

    def close(self) -> None:
        if self._spare:
            self._spare.close()

    def require_ready(self) -> None:
        if self.isolate:
            if sys.platform == "linux":
                self._spare = self._spare or Judges()
            try:
                require_isolation()
            except NoIsolation as error:
                raise NoIsolation(f"{error}\n{_ELSEWHERE}") from None

    @contextlib.contextmanager
    def started_for(self, recording: Recording) -> Iterator[Run]:
        if not self.isolate:
            yield self._run_unconfined
            return
        judges, self._spare = self._spare or Judges(), None
        with contextlib.closing(judges):
            judges.load_libraries(recording)
            yield partial(self._run_isolated, judges)

    def _run_isolated(self, judges: Judges, recording: Recording, jobs: Iterator[Job]) -> Replies:
        first = list(islice(jobs, _MANY))
        judges.brief(recording, self.private, are_few=len(first) < _MANY)
        yield from self._run(judges.judge, chain(first, jobs))

    def _run_unconfined(self, recording: Recording, jobs: Iterator[Job]) -> Replies:
        """Judges here, which costs little beside starting a Python for each notebook."""
        fetch_data(recording)
        yield from self._run(partial(judge_job, recording, start_plain), jobs)

    def _run(self, judge: Callable[[Notebook], Judged | Failure], jobs: Iterator[Job]) -> Replies:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            yield from as_they_end(pool, judge, jobs, ahead=3 * self.jobs)
        finally:
            pool.shutdown(wait=False)
