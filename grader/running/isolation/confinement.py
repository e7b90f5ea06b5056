"""The steps by which a forked process shuts itself in. None of them can be undone."""

import contextlib
import errno
import os
import resource
import socket
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyseccomp
from py_landlock import (
    AccessFs,
    Landlock,
    LandlockDisabledError,
    LandlockNotAvailableError,
    get_abi_version,
)

from grader.running.isolation import kernel
from grader.running.isolation.view import View

_ROOT = "/tmp"  # where the new root is put together
SCRATCH = "/scratch"
SCRATCH_MEGABYTES = 1000
_WRITABLE = (SCRATCH, "/tmp", "/dev/shm")  # DataLoader's workers need the last two
_USER_ID = 1000
_LIMITS = {resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: 1024, resource.RLIMIT_NPROC: 1024}
_ABSENT_CALLS = (
    *("add_key", "keyctl", "request_key"),  # the instructor's kernel keyring is inherited
    *("memfd_create", "memfd_secret", "shmget"),  # memory that no limit would count
    *("msgget", "semget", "mq_open"),  # without namespaces, these outlive their process
    *("ptrace", "process_vm_readv", "process_vm_writev"),  # process 1 has no filter
    *("io_uring_setup", "bpf", "perf_event_open", "userfaultfd", "syslog"),
)


def prepare() -> None:
    """Does before any fork what `restrict` would otherwise do in each."""
    _call_filter()
    get_abi_version()  # its first call starts three programs to find the C library


def fork_apart() -> int:
    """As `os.fork`. The child has no network, and can reach no other process."""
    return kernel.fork_into_new_namespaces(
        pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "clone")
    )


def become_ordinary(user: int, group: int) -> None:
    """For that child. `user` and `group` are what it is outside its namespaces."""
    go_first_if_memory_runs_out()
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{_USER_ID} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{_USER_ID} {group} 1")


def go_first_if_memory_runs_out() -> None:
    Path("/proc/self/oom_score_adj").write_text("1000")


class Mounts:
    """Worked out once, before any fork, because it takes longer than mounting them does."""

    def __init__(self, view: View) -> None:
        self._binds = [_Bind.of(path, view.hidden) for path in view.readable]
        places = [*map(Path, (*_WRITABLE, "/proc")), *(path.parent for path in view.readable)]
        folders = {folder for place in places for folder in (place, *place.parents)} - {Path("/")}
        self._folders = [f"{_ROOT}{folder}" for folder in sorted(folders)]

    def enter(self) -> None:
        """Moves into an empty file system in memory, with the readable paths mounted in it."""
        kernel.mount("", "/", flags=kernel.RECURSIVE | kernel.PRIVATE)
        # They are opened first, because the new root covers /tmp, where some of them may lie.
        descriptors = [os.open(bind.path, os.O_PATH) for bind in self._binds]
        safely = kernel.NO_SETUID | kernel.NO_DEVICES
        kernel.mount("scratch", _ROOT, "tmpfs", safely, f"size={SCRATCH_MEGABYTES}m,nr_inodes=50k")
        for folder in self._folders:
            os.mkdir(folder)
        for bind, descriptor in zip(self._binds, descriptors, strict=True):
            bind.mount(f"/proc/self/fd/{descriptor}")
            os.close(descriptor)
        flags = safely | kernel.READ_ONLY | kernel.NO_PROGRAMS
        kernel.mount("proc", f"{_ROOT}/proc", "proc", flags)
        for number, stream in enumerate(("stdin", "stdout", "stderr")):
            os.symlink(f"/proc/self/fd/{number}", f"{_ROOT}/dev/{stream}")
        os.chroot(_ROOT)
        os.chdir(SCRATCH)
        kernel.drop_capabilities()


class _Bind(NamedTuple):
    path: str
    # Where in it the hidden paths lie.
    blanks: list[str]

    @classmethod
    def of(cls, path: Path, hidden: list[Path]) -> "_Bind":
        real = path.resolve()
        return cls(str(path), [str(p.relative_to(real)) for p in hidden if real in p.parents])

    def mount(self, source: str) -> None:
        target = _ROOT + self.path
        if os.path.isdir(source):
            os.mkdir(target)
        else:
            os.close(os.open(target, os.O_CREAT))
        kernel.mount(source, target, flags=kernel.BIND | kernel.RECURSIVE)
        for blank in (f"{target}/{place}" for place in self.blanks):
            if os.path.isdir(blank):
                kernel.mount("hidden", blank, "tmpfs")
            elif os.path.exists(blank):
                kernel.mount(os.devnull, blank, flags=kernel.BIND)
        kernel.make_read_only(target)


def restrict() -> None:
    """Limits what the student's own process may write and ask of the kernel."""
    settle(home=SCRATCH)
    # It repeats what the mounts forbid, so a kernel that lacks it, as a container's may, will do.
    with contextlib.suppress(LandlockNotAvailableError, LandlockDisabledError):
        files = Landlock(strict=False).allow_read("/").allow_execute("/")
        files.add_path_rule(*_WRITABLE, access=~AccessFs(0))
        files.add_path_rule(os.devnull, access=AccessFs.WRITE_FILE | AccessFs.TRUNCATE).apply()
    filter_calls()


def settle(home: str) -> None:
    """Sets the student's environment and limits."""
    os.environ |= {"HOME": home, "TMPDIR": "/tmp", "USER": "student", "SEQBOOK_ISOLATED": "1"}
    os.environ.pop("XDG_CACHE_HOME", None)
    tempfile.tempdir = None
    for kind, most in _LIMITS.items():
        allowed = resource.getrlimit(kind)[1]
        most = most if allowed == resource.RLIM_INFINITY else min(most, allowed)
        resource.setrlimit(kind, (most, most))


def filter_calls() -> None:
    _call_filter().load()


@cache
def _call_filter() -> pyseccomp.SyscallFilter:
    calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    not_local = pyseccomp.Arg(0, pyseccomp.NE, socket.AF_UNIX)
    calls.add_rule(pyseccomp.ERRNO(errno.EACCES), "socket", not_local)
    for name in _ABSENT_CALLS:
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != -1:
            calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
    return calls
