"""Runs the commands that are compared, and says what each cost."""

import contextlib
import os
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from seqbook.cores import usable_cores

SCRIPTS = Path(sysconfig.get_path("scripts"))
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The share of the cores that was in use, by anything.
    busy: float
    # Of the command's own process, without its children.
    own_seconds: float
    own_megabytes: float
    exit_code: int


@dataclass
class Report:
    missed: list[str] = field(default_factory=list)

    def figure(self, text: str) -> None:
        print(f"  {text}", flush=True)

    def target(self, text: str, met: bool) -> None:
        self.figure(f"{'Met' if met else 'MISSED'}: {text}")
        if not met:
            self.missed.append(text)


def timed(
    *command: object,
    folder: Path | None = None,
    most_exit_code: int = 0,
    variables: dict[str, str] | None = None,
) -> Cost:
    path = os.pathsep.join([str(SCRIPTS), os.environ["PATH"]])
    own, megabytes, idle, started = 0.0, 0.0, psutil.cpu_times().idle, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        environment = os.environ | {"PATH": path} | (variables or {})
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or imports would be most of the time
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        watched = psutil.Process(process.pid)
        (waiting := threading.Thread(target=process.wait)).start()
        while waiting.is_alive():
            with contextlib.suppress(psutil.Error):
                own = sum(watched.cpu_times()[:2])
                megabytes = max(megabytes, watched.memory_info().rss / 1e6)
            waiting.join(_POLL_SECONDS)
        seconds = time.perf_counter() - started
        if not 0 <= process.returncode <= most_exit_code:
            log.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{log.read()[-3000:]}")
    used = seconds * psutil.cpu_count() - (psutil.cpu_times().idle - idle)
    return Cost(seconds, used / seconds / usable_cores(), own, megabytes, process.returncode)


def seqbook(*arguments: object, most_exit_code: int = 0) -> Cost:
    return timed(SCRIPTS / "seqbook", *arguments, most_exit_code=most_exit_code)
