"""The process in which a learner's code runs. It returns observations and never a verdict.

It reads pickled requests, and writes one JSON reply a line. It is told no expected value until all
verdicts are final, and then only those that learners have.
"""

import contextlib
import importlib.util
import json
import os
import pickle
import queue
import sys
import sysconfig
import threading
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO, cast

import numpy as np

import seqbook.checks.notebook
from seqbook.checks.diagnosis.diagnose import diagnose
from seqbook.checks.figures import drawings
from seqbook.checks.observe import (
    describe_error,
    keeping_generators,
    load_probes,
    observe,
    reset_libraries,
)
from seqbook.checks.recording import Call
from seqbook.checks.values import encode
from seqbook.messages import catalogue
from seqbook.running.paths import ToDataFiles
from seqbook.running.plain.cells import BACKEND, run_cell, written_files
from seqbook.running.shell import the_shell

_MOST_CORES = 8
# Most probes take less time than a request does, so one request runs as many as fit in this.
_BATCH_SECONDS = 0.05
_WARMING_RUNS = 10
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_checked: list[str] = []


def _check(
    assignment: str,
    exercise: str,
    *,
    hint: int | None = None,
    debug: bool = False,
    convention: str = "",
) -> None:
    """Stands in for `check`, and only asks that the answer be judged as it is now."""
    if hint is None and not debug:
        _checked.append(str(exercise))
        drawings.claim(str(exercise))


def _start(
    files: dict[str, bytes],
    setup: list[dict[str, Any]],
    given: dict[str, bytes] | None = None,
    draws: bool = False,
    mends_paths: bool = False,
) -> dict[str, Any]:
    """Makes the notebook's folder, deep enough in the scratch folder for every "../"."""
    scratch = Path.cwd().resolve()
    depth = min(max([2, *(path.split("/").count("..") for path in files)]), 20)
    folder = scratch.joinpath(*(f"_{level}" for level in range(depth)))
    folder.mkdir(parents=True)
    os.chdir(folder)
    the_shell().user_ns["_dh"][:] = [folder]
    _list_ipykernel()
    # As in Jupyter, the working folder comes between Python's own modules and the installed.
    own = [p for p in sys.path if p.startswith(_STANDARD_LIBRARY) and "-packages" not in p]
    sys.path[:] = [*own, "", *(place for place in sys.path if place not in own)]
    sys.dont_write_bytecode = True  # it would be stale for a file that is rewritten at once
    _write(given or {}, folder, scratch)
    if draws:
        _draw_as_jupyter_does()
    for statement in setup:  # before the student's files are there to get in its way
        if "raised" in (reply := _run(statement)):
            return reply
    _write(files, folder, scratch)
    if given and mends_paths:
        the_shell().ast_transformers.append(ToDataFiles(folder, given))
    sys.path_importer_cache.pop(str(folder), None)  # it was listed before they were there
    return {}


def _write(files: dict[str, bytes], folder: Path, scratch: Path) -> None:
    for name, content in files.items():
        with contextlib.suppress(OSError, ValueError):  # a name that this system cannot have
            if (path := (folder / name).resolve()).is_relative_to(scratch):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)


def _draw_as_jupyter_does() -> None:
    """Each cell begins with no figure open, and showing one closes it."""
    from matplotlib import pyplot

    def before(info: Any) -> None:
        pyplot.close("all")
        drawings.begin_cell(info.cell_id or "", info.raw_cell)

    pyplot.switch_backend(BACKEND)
    the_shell().events.register("pre_run_cell", before)


def _list_ipykernel() -> None:
    """Code looks for it in `sys.modules` to tell Jupyter. It is slow, so it loads on first use."""
    if "ipykernel" not in sys.modules and (spec := importlib.util.find_spec("ipykernel")):
        spec.loader = loader = importlib.util.LazyLoader(cast(Any, spec.loader))
        sys.modules["ipykernel"] = module = importlib.util.module_from_spec(spec)
        loader.exec_module(module)


def _run(statement: dict[str, Any]) -> dict[str, Any]:
    shell = the_shell()
    before, figure = dict(shell.user_ns), drawings.latest()
    _checked.clear()
    try:
        shell.run_statement(**statement)
    except BaseException as error:
        shell.error = error
    after = dict(shell.user_ns)
    reply: dict[str, Any] = {
        "bound": [str(n) for n, value in after.items() if before.get(n, before) is not value],
        "deleted": [str(name) for name in before.keys() - after.keys()],
        "checked": _checked,
        "drew": drawings.latest() is not figure,
        "refused": shell.refused,
    }
    if shell.error:
        reply["raised"] = describe_error(shell.error, shell.user_ns).model_dump()
        shell.error = None  # its frames may hold much memory
    return reply


def _reply_to(request: dict[str, Any]) -> dict[str, Any]:
    if "cell" in request or "written" in request:
        return {"seen": run_cell(**request) if "cell" in request else written_files()}
    if "exercise" in request:
        probes, shell = load_probes(request.pop("probes")), the_shell()
        with shell.builtin_trap:
            found = diagnose(learner=shell.user_ns, probes=probes, **request)
        return {"seen": {"diagnosis": found.model_dump()}}
    if "call" not in request:
        return {"seen": _start(**request) if "files" in request else _run(request)}
    loaded = {name: pickle.loads(value) for name, value in request.pop("loaded").items()}
    probes, shell = load_probes(request["probes"]), the_shell()
    seen, deadline = [], monotonic() + _BATCH_SECONDS
    with shell.builtin_trap, keeping_generators():
        for call in (request["call"], *request["further"]):
            seen.append(observe(Call(**call), shell.user_ns, probes, loaded=loaded))
            raised, loaded = seen[-1].raised, {}
            if raised and raised.kind == "DataUnavailable" and not raised.lines:
                return {"fault": raised.message}  # it was the probe that asked for the data
            if raised or monotonic() > deadline:
                break
    first, *further = (each.model_dump() for each in seen)
    return {"seen": first | {"further": further}}


def warm_up() -> None:
    """Before any fork, on a made-up answer. Much is slow only the first few times."""
    the_shell()
    catalogue()
    ones = sys.modules.get("torch", np).ones((2, 2))
    given = {"inputs": {"x": encode(ones)}, "returns": ["y"], "forbids": ["torch.nothing"]}
    call = Call.model_validate(given | {"answer": "f", "function": "", "may_change": [], "seed": 0})
    learner = {"f": lambda x: (1 - x * x[0] / len(x) + x.T**2).sum(1)}
    for _ in range(_WARMING_RUNS):
        with keeping_generators():
            json.dumps(observe(call, learner, {}).model_dump())


def _forward(channel: BinaryIO, requests: queue.SimpleQueue[dict[str, Any]]) -> None:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(channel))
    os._exit(0)  # whoever started us has gone, so stop even in the middle of an endless loop


def main() -> None:
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard_stream in (0, 1, 2):
        os.dup2(nowhere, standard_stream)
    requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_forward, args=(incoming, requests), daemon=True).start()
    the_shell().settle_in(Path.cwd())
    seqbook.checks.check = seqbook.checks.notebook.check = _check
    cores, own_id = min(os.cpu_count() or 1, _MOST_CORES), os.getpid()
    os.cpu_count = lambda: cores  # or `Pool()` on a server would pass the limit on processes
    reset_libraries(seed=0)  # what a notebook draws outside its answers is the same every time
    while True:
        reply = _reply_to(requests.get())
        if os.getpid() != own_id:
            os._exit(0)  # the learner's code forked, and only one process may reply
        outgoing.write(json.dumps(reply).encode() + b"\n")
        outgoing.flush()
