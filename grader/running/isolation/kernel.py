"""The C library's calls for namespaces and mounts, which Python 3.11 does not offer."""

import ctypes
import os
import re
import signal
import struct
from pathlib import Path

_libc = ctypes.CDLL(None, use_errno=True)

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS = 0x20000, 0x8000000, 0x10000000
_NEW_PROCESS_IDS, _NEW_NETWORK = 0x20000000, 0x40000000
READ_ONLY, NO_SETUID, NO_DEVICES, NO_PROGRAMS = 0x1, 0x2, 0x4, 0x8
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_WORKING_FOLDER, _AT_RECURSIVE = 442, -100, 0x8000  # on every architecture
_SET_PARENT_DEATH_SIGNAL, _SET_DUMPABLE = 1, 4
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVILEGES = 36, 38
_CAPABILITY_VERSION = 0x20080522
_COLLAPSE, _HUGE_PAGE = 25, 2**21
_OWN_MEMORY = re.compile(r"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$", re.MULTILINE)


def fork_into_new_namespaces(clone: int) -> int:
    """As `os.fork`, for a process with one thread. The child is process 1 of the new process ids.

    `clone` is the number of that system call. `unshare` would need a further process.
    """
    flags = _NEW_USERS | _NEW_MOUNTS | _NEW_IPC | _NEW_PROCESS_IDS | _NEW_NETWORK | signal.SIGCHLD
    return _call("syscall", *map(ctypes.c_long, (clone, flags, 0, 0, 0, 0)), called="clone")


def outer_process_ids() -> tuple[int, int]:
    """Ours and our parent's, as the machine knows them, for as long as /proc is the machine's."""
    facts = Path("/proc/self/stat").read_bytes()
    return int(facts.split()[0]), int(facts.rpartition(b")")[2].split()[1])


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = [os.fsencode(name) or None for name in (source, target, kind)]
    _call("mount", *names, ctypes.c_ulong(flags), options.encode() or None)


def make_read_only(target: str) -> None:
    """The mount at `target`, and every mount below it."""
    change = struct.pack("4Q", READ_ONLY | NO_SETUID, 0, 0, 0)
    number, size = ctypes.c_long(_MOUNT_SETATTR), ctypes.c_size_t(len(change))
    _call("syscall", number, _AT_WORKING_FOLDER, os.fsencode(target), _AT_RECURSIVE, change, size)


def drop_capabilities() -> None:
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))


def use_huge_pages() -> None:
    """A fork then copies few page tables, and takes a third of the time. Linux may decline."""
    for start, end in _OWN_MEMORY.findall(Path("/proc/self/maps").read_text(errors="replace")):
        first = -(-int(start, 16) // _HUGE_PAGE) * _HUGE_PAGE
        for page in range(first, int(end, 16) - _HUGE_PAGE + 1, _HUGE_PAGE):
            _libc.madvise(ctypes.c_void_p(page), ctypes.c_size_t(_HUGE_PAGE), _COLLAPSE)


def die_with_parent() -> None:
    _set(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def adopt_orphans() -> None:
    _set(_SET_CHILD_SUBREAPER, 1)


def become(user: int) -> None:
    """For root, and for good: not even a setuid program gives anything back."""
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    _set(_SET_NO_NEW_PRIVILEGES, 1)
    _set(_SET_DUMPABLE, 1)  # or its own files in /proc would stay root's


def _set(option: int, value: int) -> None:
    _call("prctl", option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _call(name: str, *arguments: object, called: str = "") -> int:
    if (result := getattr(_libc, name)(*arguments)) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{called or name} failed: {os.strerror(number)}")
    return result
