"""Runs notebooks on this machine. A cluster's workers use the same `run_job`."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from grader.running.isolation.preloading import libraries_for
from grader.running.isolation.sandbox import NoIsolation, Sandbox, require_isolation
from grader.running.isolation.view import view_without
from seqbook.checks.recording import Recording
from seqbook.errors import SeqbookError
from seqbook.running.child import Start, start_plain
from seqbook.running.notebooks import Notebook
from seqbook.running.result import Result
from seqbook.running.run import run_notebook
from seqbook.running.session import fetch_data

_ELSEWHERE = """\
To have a Linux machine run the notebooks, add --server USER@HOST. It needs only your SSH login,
and the course stays here. Without a server, use the container: docs/server.md describes both.
If you trust the code, or this machine holds nothing else, add --no-isolation."""


class Failure(BaseModel, frozen=True):
    """A fault of ours, in place of a result: it must neither stop the class nor score 0."""

    problem: str


# Each notebook comes with a number, which goes back with its result.
Job = tuple[int, Notebook]
Run = Callable[[Recording, Iterator[Job]], Iterator[tuple[int, Result | Failure]]]


class Runner(Protocol):
    """Where the notebooks are run."""

    @property
    def isolate(self) -> bool: ...

    def require_ready(self) -> None:
        """Raises now what would stop every notebook later."""

    def started_for(self, recording: Recording) -> contextlib.AbstractContextManager[Run]:
        """Starts what can start before the hidden probes are drawn."""


def run_job(recording: Recording, start: Start, notebook: Notebook) -> Result | Failure:
    try:
        return run_notebook(notebook, recording, start)
    except Exception as error:
        return failure(error)


def failure(error: BaseException) -> Failure:
    is_plain = isinstance(error, SeqbookError)
    return Failure(problem=str(error) if is_plain else f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class LocalRunner:
    jobs: int
    isolate: bool
    # What must stay out of sight even if it lies among Python's or the system's own folders.
    private: list[Path]

    def require_ready(self) -> None:
        if self.isolate:
            try:
                require_isolation()
            except NoIsolation as error:
                raise NoIsolation(f"{error}\n{_ELSEWHERE}") from None

    @contextlib.contextmanager
    def started_for(self, recording: Recording) -> Iterator[Run]:
        with contextlib.ExitStack() as stack:
            sandbox = None
            if self.isolate:
                sandbox = stack.enter_context(contextlib.closing(Sandbox(libraries_for(recording))))
            yield partial(self._run, sandbox)

    def _run(
        self, sandbox: Sandbox | None, recording: Recording, jobs: Iterator[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Reads only a few notebooks ahead, so that memory does not grow with the class."""
        fetch_data(recording)  # before the view, which has only the data files that exist
        start = partial(sandbox.start, view_without(self.private)) if sandbox else start_plain
        pool = ThreadPoolExecutor(self.jobs)
        running: dict[Future[Result | Failure], int] = {}
        try:
            while True:
                for number, notebook in islice(jobs, 3 * self.jobs - len(running)):
                    running[pool.submit(run_job, recording, start, notebook)] = number
                if not running:
                    return
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(done), done.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
