"""Shares out what would otherwise leave every core but one idle."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import psutil

from seqbook.cores import usable_cores
from seqbook.errors import SeqbookError

K = TypeVar("K")
T = TypeVar("T")
R = TypeVar("R")

# Starting a process takes about as long as this many notebooks or pages do.
_WORTH_A_PROCESS = 250
_CHUNK = 20
_IDLE_SECONDS = 60


def as_they_end(
    pool: Executor, function: Callable[[T], R], items: Iterator[tuple[K, T]], ahead: int
) -> Iterator[tuple[K, R]]:
    """Takes only a few items ahead, so that memory does not grow with the class."""
    running: dict[Future[R], K] = {}
    try:
        while True:
            for key, item in islice(items, ahead - len(running)):
                running[pool.submit(function, item)] = key
            if not running:
                return
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(done), done.result()
    finally:
        for waiting in running:
            waiting.cancel()


def on_all_cores(
    function: Callable[[T], R], items: Iterable[tuple[K, T]], count: int
) -> Iterator[tuple[K, R]]:
    """In any order. A small `count` of items is done in this process."""
    if (processes := min(usable_cores(), count // _WORTH_A_PROCESS)) < 2:
        yield from ((key, function(item)) for key, item in items)
        return
    # Unlike multiprocessing's, its processes do not run the caller's script again.
    from loky import get_reusable_executor

    pool = get_reusable_executor(
        processes, timeout=_IDLE_SECONDS, initializer=_follow_parent, initargs=(os.getpid(),)
    )
    left, work = iter(items), partial(_each, function, Path.cwd())
    chunks = (
        ([key for key, _ in chunk], [item for _, item in chunk])
        for chunk in iter(lambda: list(islice(left, _CHUNK)), [])
    )
    try:
        for keys, results in as_they_end(pool, work, chunks, 2 * processes):
            yield from zip(keys, results, strict=True)
    except BrokenExecutor:
        raise SeqbookError(
            "A helping process was ended, perhaps for lack of memory. Run the command again."
        ) from None


def _each(function: Callable[[T], R], folder: Path, items: list[T]) -> list[R]:
    with contextlib.chdir(folder):  # the caller may have moved since this process began
        return [function(item) for item in items]


def _follow_parent(parent_id: int) -> None:
    """Leaves Ctrl-C to it, since it then still writes pages, and ends when it has ended."""

    def watch() -> None:
        with contextlib.suppress(psutil.Error):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = psutil.Process(parent_id)
    threading.Thread(target=watch, daemon=True).start()
