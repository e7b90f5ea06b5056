"""Writes an assignment's notebooks: in the course's language, and in each one for `editions/`."""

import contextlib
import copy
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from grader.assignments.assignment import Assignment
from grader.project.assignment import Project
from grader.store import state
from grader.store.folder import Folder
from grader.store.gradebook import Gradebook
from grader.store.state import Released
from seqbook.digests import short_digest
from seqbook.files import write_atomically
from seqbook.i18n import LANGUAGES, Language, edition_of, speaking_of
from seqbook.i18n.catalogues import catalogues_digest


def wording_of(assignment: Assignment, language: Language | None) -> str:
    """When it changes, the notebooks are written again, and nothing else is."""
    return f"{language} {catalogues_digest(_edition(assignment))}" if language else ""


def edition_files(folder: Folder, name: str, language: Language | None) -> dict[Language, Path]:
    """A course that was never given a language has none."""
    return {each: folder.editions / each / f"{name}.ipynb" for each in LANGUAGES if language}


def write_notebooks(
    folder: Folder,
    gradebook: Gradebook,
    assignment: Assignment,
    before: Released,
    say: Callable[[str], None],
) -> Released:
    """nbgrader makes `release/` from `source/`, so both are in the course's language."""
    name, language = assignment.name, folder.language
    source, release = (folder.root / s / name / f"{name}.ipynb" for s in ("source", "release"))
    texts = {
        source: _in_language(assignment, assignment.source, language or "en"),
        release: _in_language(assignment, assignment.release, language or "en"),
    }
    editions = edition_files(folder, name, language)
    for each, path in editions.items():
        # The English must say so too, or it could be taken for the course's language.
        stating = copy.deepcopy(assignment.release)
        stating["metadata"].setdefault("seqbook", {})["language"] = each
        texts[path] = _in_language(assignment, stating, each)
    if editions:
        now = {cell for path in editions.values() for cell in _text_cells(texts[path].encode())}
        held = [c for p in editions.values() if p.is_file() for c in _text_cells(p.read_bytes())]
        earlier = dict.fromkeys([*before.earlier_text_cells, *held])
        before.earlier_text_cells = [cell for cell in earlier if cell not in now]
        gradebook.set_state(state.released(name), before)  # the files are about to go
    digest = short_digest(texts[source].encode())
    ours = before.notebook_digest, digest
    if is_whole(source) and short_digest(source.read_bytes()) not in ours:
        kept = folder.keep_in_history(source)
        say(f"{source} was edited by hand and is now replaced. The edited one is {kept}")
    for path, text in texts.items():
        write_atomically(path, text)
    written = {"notebook_digest": digest, "wording": wording_of(assignment, language)}
    return before.model_copy(update=written)


def is_whole(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return bool(json.loads(path.read_bytes()))
    return False


def _edition(assignment: Assignment) -> str:
    return edition_of(assignment.name, isinstance(assignment, Project))


def _in_language(assignment: Assignment, notebook: Mapping[str, Any], language: Language) -> str:
    import nbformat  # these take time, which a course that is up to date is spared

    from seqbook.i18n.pages import translated_notebook

    with speaking_of(_edition(assignment), language):
        return nbformat.writes(nbformat.from_dict(translated_notebook(notebook))) + "\n"


def _text_cells(stored: bytes) -> list[str]:
    from seqbook.i18n.pages import is_given_text

    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):  # it is damaged
        return ["".join(c["source"]) for c in json.loads(stored)["cells"] if is_given_text(c)]
    return []
