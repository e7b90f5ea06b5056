"""Notices when an answer calls a library function that its exercise asks it to rebuild."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from types import FrameType
from typing import Any

from seqbook.checks.frames import Namespace


@contextlib.contextmanager
def watching(
    patterns: list[str],
    is_answers: Callable[[FrameType], bool],
    probes: Namespace,
    found: list[str],
) -> Iterator[None]:
    """Adds each forbidden call to `found` as it happens, so an alias or a helper hides nothing.

    A pattern such as `torch.*softmax` is matched against `package.function` and against
    `package.Class.method`, whichever submodule the function lives in. What the probes themselves
    call, even at the answer's request, is allowed.
    """
    rules, previous = tuple(patterns), sys.getprofile()
    outermost = sys._getframe(2)  # that of the `with` statement

    def notice(frame: FrameType, event: str, function: Any) -> None:
        if event == "call":
            module, name = frame.f_globals.get("__name__"), frame.f_code.co_qualname
        elif event == "c_call":
            module = function.__module__ or type(function.__self__).__module__
            name = function.__qualname__
        else:
            return
        match = _first_match(rules, str(module), name)
        caller: FrameType | None = frame
        while match and not found and caller and caller is not outermost:
            if caller.f_globals is probes:
                return
            if is_answers(caller):
                found.append(match)
            caller = caller.f_back

    with contextlib.ExitStack() as stack:
        if "torch" in sys.modules and any(rule.startswith("torch.") for rule in rules):
            stack.enter_context(_through_python()())
        if rules:
            stack.callback(sys.setprofile, previous)
            sys.setprofile(notice)
        yield


@cache
def _through_python() -> Any:
    """A profiler misses what C calls, as in `partial(torch.softmax, dim=0)`. This shows it."""
    from torch.overrides import TorchFunctionMode

    class ThroughPython(TorchFunctionMode):
        def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            return func(*args, **(kwargs or {}))

    return ThroughPython


@cache
def _first_match(patterns: tuple[str, ...], module: str, name: str) -> str:
    package = module.partition(".")[0]
    spellings = f"{package}.{name.rpartition('.')[2]}", f"{package}.{name}"
    return next((s for s in spellings for p in patterns if fnmatchcase(s, p)), "")
