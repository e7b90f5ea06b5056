"""`seqbook start`: a learner's own copy of the chapters and exercises."""

import contextlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from seqbook.content import CONTENT
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.i18n import Language, language_named, speaking
from seqbook.i18n.choosing import language_asked_for, language_kept_in, printable
from seqbook.learner_wheel import LANGUAGE_FILE
from seqbook.messages import words
from seqbook_cli.copying import Changes, copy_course

_FIRST_CHAPTER = "book/01_backprop.ipynb"
_FIRST_ASSIGNMENT = "exercises/01_backprop/01_backprop.ipynb"
_NBGRADER_CONFIG = Path(__file__).with_name("templates") / "nbgrader_config.py"
# Shows Markdown pages rendered, and labels the tabs. The learner's own settings still come first.
_LAB_CONFIG = Path(__file__).with_name("templates") / "jupyter"


def start(folder: Path, lab: bool, named: str | None = None) -> None:
    language = language_named(named) if named is not None else _usual_language(folder)
    with speaking(printable(language)):
        if not any(CONTENT.glob("book/*.ipynb")):
            raise SeqbookError(words("start.only_for_learners"))
        if folder.is_file():
            raise SeqbookError(words("start.not_a_folder", path=str(folder)))
        is_new = not (folder / "exercises").exists()
        if language != (language_kept_in(folder) or "en"):
            write_atomically(folder / LANGUAGE_FILE, f"{language}\n")
        changes = copy_course(CONTENT, folder, language)
        if not (folder / _NBGRADER_CONFIG.name).exists():
            write_atomically(folder / _NBGRADER_CONFIG.name, _NBGRADER_CONFIG.read_bytes())
        if is_new:
            print(words("start.copied", count=len(changes.added), folder=str(folder)))
            print(words("start.begin", chapter=_FIRST_CHAPTER, assignment=_FIRST_ASSIGNMENT))
        else:
            _report(changes, folder)
        if language != "en" and (is_new or named):
            print(words("editions.model_written"))
        if lab:
            _open_lab(folder, _FIRST_CHAPTER if is_new else "")


def _usual_language(folder: Path) -> Language:
    return language_kept_in(folder) or language_asked_for() or "en"


def _report(changes: Changes, folder: Path) -> None:
    added, updated, place = len(changes.added), len(changes.updated), str(folder.resolve())
    print(words("start.brought_up_to_date", added=added, updated=updated, folder=place))
    for heading, names in (("start.new", changes.added), ("start.updated", changes.updated)):
        if notebooks := [name for name in names if name.endswith(".ipynb")]:
            _list(heading, notebooks)
    # An assignment moves as a folder, so that a notebook and its checks stay together.
    newer = {
        name.rpartition("/")[0] if name.startswith("exercises/") else name
        for name in changes.held_back
    }
    if newer:
        _list("start.newer", sorted(newer))
        print(words("start.yours_work"), words("start.for_newer"), sep="\n")
        if any(name.startswith("book/results/") for name in newer):
            print(words("start.for_newer_run"))
    if changes.in_other_language:
        _list("start.other_language", changes.in_other_language)
        print(words("start.for_language"))
    print(words("start.next"))


def _list(heading: str, names: list[str]) -> None:
    print(words(heading), *names, sep="\n  ")


def _open_lab(folder: Path, page: str) -> None:
    # Its terminals should find `seqbook`, also when the environment was never activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    configs = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(_LAB_CONFIG)])
    environment = os.environ | {"PATH": path, "JUPYTER_CONFIG_PATH": os.pathsep.join(configs)}
    command = [sys.executable, "-P", "-m", "jupyterlab", "--custom-css"]
    if page:
        command.append(f"--LabApp.default_url=/lab/tree/{page}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        command.append("--allow-root")
    sys.stdout.flush()
    server = subprocess.Popen(command, cwd=folder, env=environment)
    while server.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):  # JupyterLab asks before it stops
            server.wait()
    if server.returncode:
        raise SeqbookError(words("start.lab_failed"))
