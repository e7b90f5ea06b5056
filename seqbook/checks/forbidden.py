"""Notices when an answer calls a library function that its exercise asks it to rebuild."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from fnmatch import translate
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
    if not patterns:
        yield
        return
    first_match, previous = _matcher(tuple(patterns)), sys.getprofile()
    outermost = sys._getframe(2)  # that of the `with` statement

    def notice(frame: FrameType, event: str, function: Any) -> None:
        if event == "call":
            module, name = frame.f_globals.get("__name__"), frame.f_code.co_qualname
        elif event == "c_call":
            module = function.__module__ or type(function.__self__).__module__
            name = function.__qualname__
        else:
            return
        if not (match := first_match(str(module), name)):
            return
        caller: FrameType | None = frame
        while not found and caller and caller is not outermost:
            if caller.f_globals is probes:
                return
            if is_answers(caller):
                found.append(match)
            caller = caller.f_back

    is_of_torch = "torch" in sys.modules and any(each.startswith("torch.") for each in patterns)
    with _through_python()() if is_of_torch else contextlib.nullcontext():
        try:
            sys.setprofile(notice)
            yield
        finally:
            sys.setprofile(previous)


@cache
def _through_python() -> Any:
    """A profiler misses what C calls, as in `partial(torch.softmax, dim=0)`. This shows it."""
    from torch.overrides import TorchFunctionMode

    class ThroughPython(TorchFunctionMode):
        def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            return func(*args, **(kwargs or {}))

    return ThroughPython


@cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str, str], str]:
    """From a function's module and name to the spelling of it that is forbidden, if one is."""
    is_forbidden = re.compile("|".join(map(translate, patterns))).match

    @cache
    def first_match(module: str, name: str) -> str:
        package = module.partition(".")[0]
        spellings = f"{package}.{name.rpartition('.')[2]}", f"{package}.{name}"
        return next(filter(is_forbidden, spellings), "")

    return first_match
