"""Makes a source notebook's versions with nbgrader's own steps, and writes none of them."""

import copy
import importlib
import json
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from grader.assignments.plain.settings import Settings
from seqbook.errors import SeqbookError
from seqbook.running.notebooks import read_notebook

Json = dict[str, Any]


class Versions(BaseModel):
    """Of one notebook. They have the same cells, the course's header and footer among them."""

    solved: Json
    # Without solutions, but with the hidden tests. It is what nbgrader's gradebook holds.
    for_grading: Json
    released: Json


def require_python(path: Path) -> None:
    read_notebook(path, str(path))  # which says what is wrong with a file that is no notebook
    facts = json.loads(path.read_bytes()).get("metadata", {})
    kernel = facts.get("kernelspec", {})
    language = kernel.get("language") or facts.get("language_info", {}).get("name") or "python"
    if not language.lower().startswith("python"):
        raise SeqbookError(
            f"{path} is written in {language}, and seqbook runs only Python. "
            f"Grade it with: nbgrader autograde {path.parent.name}"
        )


def versions_of(path: Path, settings: Settings) -> Versions:
    _import_jsonschema()
    import nbformat  # these take a second more
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.nbgraderformat import MetadataValidator
    from nbgrader.preprocessors import ClearOutput, ClearSolutions, SaveCells
    from traitlets.utils.importstring import import_item

    log, failure, path = logging.Logger("unheard"), f"nbgrader cannot use {path}", path.absolute()
    log.addHandler(logging.NullHandler())
    with settings.as_nbgrader_runs(failure), warnings.catch_warnings(action="ignore"):
        notebook = MetadataValidator().upgrade_notebook_metadata(nbformat.read(path, 4))
        MetadataValidator().validate_nb(notebook)  # its own error says more than the step's
        course = CourseDirectory(root=str(settings.root))
        generator = GenerateAssignment(course, config=settings.config, log=log)
        names = {"assignment": path.parent.name, "notebook": path.stem}
        resources = {"metadata": {"path": str(path.parent)}, "nbgrader": names}
        notebook, found = ClearOutput().preprocess(notebook, {})[0], {}
        for listed in generator.preprocessors:
            step = import_item(listed) if isinstance(listed, str) else listed
            if issubclass(step, ClearSolutions | SaveCells):
                is_saving = issubclass(step, SaveCells)
                found["for_grading" if is_saving else "solved"] = copy.deepcopy(notebook)
            if not issubclass(step, SaveCells):
                notebook, resources = step(parent=generator, log=log)(notebook, resources)
        if {len(each.cells) for each in found.values()} != {len(notebook.cells)}:
            raise ValueError("the course's own preprocessors add or remove cells")
        return Versions(**found, released=notebook)


def _import_jsonschema() -> None:
    """Without its optional grammar of IRIs, which takes seconds to build. Notebooks have none."""
    if (grammar := "rfc3987_syntax") not in sys.modules:
        sys.modules[grammar] = None  # type: ignore[assignment]
        try:
            importlib.import_module("jsonschema")
        finally:
            del sys.modules[grammar]
