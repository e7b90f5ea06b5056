"""What a Dask worker does. It needs no course folder, and writes no grade."""

import asyncio
import contextlib
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from grader.installation import versions
from grader.running.isolation.sandbox import require_isolation
from grader.running.judges import Judges
from seqbook.checks.recording import Recording
from seqbook.running.notebooks import Notebook

_ABANDONED_SECONDS = 3600


@dataclass
class _Batch:
    judges: Judges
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
        _batches[name] = batch = _Batch(Judges())
        batch.judges.load_libraries(recording)
        batch.judges.brief(recording, private)


def grade_notebook(name: str, notebook: Notebook) -> str:
    batch = _batches[name]
    batch.last_used = time.monotonic()
    return batch.judges.judge(notebook).model_dump_json()


def finish(name: str) -> None:
    with contextlib.suppress(KeyError):
        _batches.pop(name).judges.close()
