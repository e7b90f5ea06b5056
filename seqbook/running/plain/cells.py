"""In the student's process: runs a whole cell as Jupyter's kernel does under nbgrader."""

import base64
import builtins
import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from IPython.core.error import StdinNotImplementedError

from seqbook.checks.observe import describe_error
from seqbook.running.shell import the_shell

BACKEND = "module://seqbook.running.plain.backend"
_MOST_BYTES = 40 * 10**6  # as Base64, they fit in one reply
# The notebook's folder, and the size and date of each file that it began with.
_at_first: list[tuple[Path, dict[Path, tuple[int, int]]]] = []


class CellTimeoutError(KeyboardInterrupt):
    """As when nbgrader interrupts a kernel, what the cell has defined so far stays."""


def run_cell(cell: str, seconds: float) -> dict[str, Any]:
    shell = the_shell()
    if not _at_first:
        _begin()
    shell.error, shell.refused, builtins.input = None, "", _no_input
    if getattr(sys.stdout, "closed", False):  # which Jupyter's would survive
        sys.stdout = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    reply: dict[str, Any] = {}
    try:
        with _interrupted_after(seconds):
            done = shell.run_cell(cell, store_history=True)
            shell.error = shell.error or done.error_before_exec or done.error_in_exec
            reply = _last_value(done.result)
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")  # in Jupyter, each cell begins with no figure
    except BaseException as error:
        shell.error = error
    if shell.error:
        reply = {"raised": describe_error(shell.error, shell.user_ns).model_dump()}
        shell.error = None  # its frames may hold much memory
    return reply | {"refused": shell.refused}


def written_files() -> dict[str, Any]:
    """What the notebook leaves in its folder for the next one, the smallest first."""
    files, room = {}, _MOST_BYTES
    for folder, before in _at_first:
        for path, facts in sorted(_listing(folder).items(), key=lambda item: item[1]):
            if before.get(path) != facts and (room := room - facts[0]) >= 0:
                with contextlib.suppress(OSError):
                    content = base64.b64encode(path.read_bytes()).decode()
                    files[path.relative_to(folder).as_posix()] = content
    return {"files": list(files.items())}


def _begin() -> None:
    _at_first.append((Path.cwd(), _listing(Path.cwd())))
    for path in _at_first[0][1]:  # a program among them has lost its mode on the way
        with contextlib.suppress(OSError):
            path.chmod(0o755)
    os.environ |= {"NBGRADER_EXECUTION": "autograde", "MPLBACKEND": BACKEND}
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.use(BACKEND)


def _listing(folder: Path) -> dict[Path, tuple[int, int]]:
    facts = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    return {path: (each.st_size, each.st_mtime_ns) for path, each in facts.items()}


def _last_value(value: object) -> dict[str, Any]:
    """nbgrader reads it from the text that Jupyter shows."""
    # unittest reports its failures on stderr alone, which by itself fails no test here.
    unittest = sys.modules.get("unittest")
    outcome = value.result if unittest and isinstance(value, unittest.TestProgram) else value
    if unittest and isinstance(outcome, unittest.TestResult) and not outcome.wasSuccessful():
        failed = [str(test) for test, _ in outcome.failures + outcome.errors]
        raise AssertionError(f"these tests failed: {', '.join(failed)}")
    if isinstance(value, np.number | np.bool_):
        return {"last_value": repr(value.item()), "is_numpy": repr(value).startswith("np.")}
    return {} if value is None else {"last_value": repr(value)[:400]}


def _no_input(prompt: object = "") -> NoReturn:
    raise StdinNotImplementedError("nobody is there to answer `input` while a notebook is graded")


@contextlib.contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    """Of processor time. A cell that sleeps, or that goes on all the same, is stopped outside."""

    def interrupt(*_: object) -> NoReturn:
        raise CellTimeoutError

    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
