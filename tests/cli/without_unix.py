"""Makes a Python process lack what Windows lacks. `test_portability` runs it before our code."""

import os
import signal
import sys
import types
import warnings

import psutil  # noqa: F401  # it has a half for each system, and chooses on import

import seqbook.cores
import seqbook.running.child

MODULES = ["fcntl", "grp", "pty", "pwd", "resource", "termios", "py_landlock", "pyseccomp"]
CALLS = ["fork", "forkpty", "geteuid", "getuid", "killpg", "nice", "sched_getaffinity", "setsid"]

sys.modules.update(dict.fromkeys([*MODULES, "grader"]))
for name in CALLS:
    delattr(os, name)
del signal.SIGALRM, signal.SIGHUP, signal.alarm
# These two ask which system they are on. Telling the libraries too would make them load DLLs.
windows = types.SimpleNamespace(platform="win32", executable=sys.executable)
seqbook.cores.sys = seqbook.running.child.sys = windows
# Text that is read or written with no encoding is not UTF-8 there.
warnings.filterwarnings("error", category=EncodingWarning, module="seqbook")


def command_for(module, usual=seqbook.running.child.command_for):
    *python, code = usual(module)
    return [*python, f"import runpy; runpy.run_path({__file__!r}); {code}"]


seqbook.running.child.command_for = command_for
