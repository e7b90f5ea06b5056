"""What a Dask worker does. It needs no course folder, and writes no grade."""

import asyncio
import contextlib
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from grader.installation import versions
from grader.running.isolation.preloading import libraries_for
from grader.running.isolation.sandbox import Sandbox, require_isolation
from grader.running.isolation.view import View, view_without
from grader.running.runner import run_job
from seqbook.checks.recording import Recording
from seqbook.running.notebooks import Notebook
from seqbook.running.session import fetch_data

_ABANDONED_SECONDS = 3600


@dataclass
class _Batch:
    recording: Recording
    sandbox: Sandbox
    view: View
    last_used: float = field(default_factory=time.monotonic)


_batches: dict[str, _Batch] = {}
_lock = threading.Lock()


# The slow steps leave Dask's event loop free, or the scheduler would take the worker for dead.
async def credentials() -> dict[str, str]:
    """Raises if this machine cannot isolate."""
    await asyncio.to_thread(require_isolation)
    return versions()


async def prepare(batch: str, recording: bytes, private: list[Path]) -> None:
    await asyncio.to_thread(_prepare, batch, Recording.model_validate_json(recording), private)


def _prepare(name: str, recording: Recording, private: list[Path]) -> None:
    with _lock:
        for other, batch in list(_batches.items()):
            if time.monotonic() - batch.last_used > _ABANDONED_SECONDS:  # its grader was killed
                finish(other)
        finish(name)  # a worker that was paused is prepared again
        fetch_data(recording)
        sandbox = Sandbox(libraries_for(recording))
        _batches[name] = _Batch(recording, sandbox, view_without(private))


def grade_notebook(name: str, notebook: Notebook) -> str:
    batch = _batches[name]
    batch.last_used = time.monotonic()
    with _lock:  # or this worker would fail on one notebook after another, faster than the others
        if batch.sandbox.has_died():
            batch.sandbox.close()
            batch.sandbox = Sandbox(libraries_for(batch.recording))
    start = partial(batch.sandbox.start, batch.view)
    return run_job(batch.recording, start, notebook).model_dump_json()


def finish(name: str) -> None:
    with contextlib.suppress(KeyError):
        _batches.pop(name).sandbox.close()
