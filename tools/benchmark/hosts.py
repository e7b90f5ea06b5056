"""A Dask cluster whose workers have network namespaces of their own, and cannot see the course."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT

_PORT = 8786


@dataclass(frozen=True)
class Hosts:
    # Runs a command on the scheduler's host, which alone has a cable to the workers.
    prefix: list[str]
    workers: list[subprocess.Popen[bytes]]
    scheduler: str = f"tcp://198.51.100.1:{_PORT}"


def are_possible() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0 and bool(shutil.which("ip"))


@contextlib.contextmanager
def hosts(count: int, hidden: Path) -> Iterator[Hosts]:
    hub, *others = (f"seqbook-{os.getpid()}-{number}" for number in range(count + 1))
    with contextlib.ExitStack() as stack:

        def start(host: str, script: str) -> subprocess.Popen[bytes]:
            command = [
                "ip",
                "netns",
                "exec",
                host,
                "sh",
                "-ec",
                script,
                sys.executable,
                str(hidden),
            ]
            process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        for host in (hub, *others):
            _ip(f"netns add {host}")
            stack.callback(_ip, f"netns delete {host}")
            _ip(f"-n {host} link set lo up")
        _ip(f"-n {hub} link add switch up type bridge")
        _ip(f"-n {hub} address add 198.51.100.1/24 dev switch")
        dask = 'exec "$0" -m dask'
        start(hub, f"{dask} scheduler --host 198.51.100.1 --port {_PORT} --no-dashboard")
        workers = []
        for number, host in enumerate(others, start=2):
            _ip(f"-n {hub} link add cable{number} type veth peer cable netns {host}")
            _ip(f"-n {hub} link set cable{number} master switch up")
            _ip(f"-n {host} address add 198.51.100.{number}/24 dev cable")
            _ip(f"-n {host} link set cable up")
            options = f"--host 198.51.100.{number} --nthreads 1 --no-nanny --no-dashboard"
            script = f'mount -t tmpfs none "$1"; {dask} worker {Hosts.scheduler} {options}'
            workers.append(start(host, script))
        yield Hosts(["ip", "netns", "exec", hub], workers)


@contextlib.contextmanager
def losing(worker: subprocess.Popen[bytes], course: Path, after: int) -> Iterator[None]:
    """Kills the worker once so many results are stored."""

    def watch() -> None:
        with contextlib.closing(sqlite3.connect(course / "gradebook.db", timeout=60)) as database:
            query = "SELECT count(*) FROM seqbook_submission WHERE typeof(run) != 'null'"
            while not is_over.wait(max(after / 1000, 0.2)):
                # Taking in a huge class keeps the gradebook locked for minutes.
                with contextlib.suppress(sqlite3.OperationalError):
                    if database.execute(query).fetchall()[0][0] >= after:
                        worker.kill()
                        return

    is_over = threading.Event()
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()


def _ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)
