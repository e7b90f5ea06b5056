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
from seqbook.running.inputs import fetch_data
from seqbook.running.notebooks import Notebook

_ABANDONED_SECONDS = 3600


@dataclass
class _Sitting:
    recording: Recording
    sandbox: Sandbox
    view: View
    last_used: float = field(default_factory=time.monotonic)


_sittings: dict[str, _Sitting] = {}
_lock = threading.Lock()


# The slow steps leave Dask's event loop free, or the scheduler would take the worker for dead.
async def credentials() -> dict[str, str]:
    """Raises if this machine cannot isolate."""
    await asyncio.to_thread(require_isolation)
    return versions()


async def prepare(sitting: str, recording: bytes, private: list[Path]) -> None:
    await asyncio.to_thread(_prepare, sitting, Recording.model_validate_json(recording), private)


def _prepare(name: str, recording: Recording, private: list[Path]) -> None:
    with _lock:
        for other, sitting in list(_sittings.items()):
            if time.monotonic() - sitting.last_used > _ABANDONED_SECONDS:  # its grader was killed
                finish(other)
        finish(name)  # a worker that was paused is prepared again
        fetch_data(recording)
        sandbox = Sandbox(libraries_for(recording))
        _sittings[name] = _Sitting(recording, sandbox, view_without(private))


def grade_notebook(name: str, notebook: Notebook) -> str:
    sitting = _sittings[name]
    sitting.last_used = time.monotonic()
    with _lock:  # or this worker would fail on one notebook after another, faster than the others
        if sitting.sandbox.has_died():
            sitting.sandbox.close()
            sitting.sandbox = Sandbox(libraries_for(sitting.recording))
    start = partial(sitting.sandbox.start, sitting.view)
    return run_job(sitting.recording, start, notebook).model_dump_json()


def finish(name: str) -> None:
    with contextlib.suppress(KeyError):
        _sittings.pop(name).sandbox.close()
