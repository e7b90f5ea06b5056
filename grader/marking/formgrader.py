"""Serves nbgrader's formgrader for marking by hand, and nothing that could run a student's code."""

import html
from collections.abc import Callable
from typing import Any

import nbformat
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from nbformat import NotebookNode
from nbgrader.server_extensions.formgrader.formgrader import load_jupyter_server_extension
from tornado import web
from tornado.ioloop import PeriodicCallback

from grader.assignments.assignment import Assignment
from grader.assignments.cells import graded_cells
from grader.reports.autograded import autograded_notebook
from grader.reports.pages import render
from grader.store.backups import back_up
from grader.store.folder import Folder
from grader.store.gradebook import open_gradebook

_ACTIONS = "assign|autograde|collect|generate_feedback|release|release_feedback|unrelease"
_TURNED_OFF = [
    r"/formgrader/?",
    r"/formgrader/manage_.*",
    rf"/formgrader/api/(?:assignment|submission)/.+/(?:{_ACTIONS})",
    r"/(?:tree|lab|notebooks).*",  # where "Open live notebook" leads
]
_FIRST_PAGE = "/formgrader/gradebook"
_BACKUP_SECONDS = 300


class _Server(ServerApp):
    default_services: Any = ("security",)  # no kernels, terminals or files


class _TurnedOff(JupyterHandler):
    @web.authenticated
    def get(self) -> None:
        self.finish(render("turned_off.html", first_page=_FIRST_PAGE))

    def post(self) -> None:
        raise web.HTTPError(403, "This is off. Use seqbook grade.")


class _SafePages:
    """Stands in for the formgrader's exporter, whose template trusts ids and Markdown."""

    def __init__(self, folder: Folder, exporter: Any) -> None:
        self._folder, self._exporter = folder, exporter
        self._assignments = folder.assignments()

    def from_filename(self, filename: str, resources: dict[str, Any]) -> tuple[str, Any]:
        assignment = self._assignments[resources["assignment_id"]]
        with open_gradebook(self._folder) as gradebook:
            entry = gradebook.entries().get((resources["student"], assignment.name))
        if entry and (result := entry.result_under(assignment.checks_digest)):
            recording = self._folder.recording(assignment.name)
            shown = autograded_notebook(assignment.release, recording, entry.submission, result)
            notebook = _for_marker(nbformat.from_dict(shown), assignment)
        else:
            text = "There is nothing to mark: `seqbook grade` has no result for this submission."
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
        escaped = {k: html.escape(v) if isinstance(v, str) else v for k, v in resources.items()}
        return self._exporter.from_notebook_node(notebook, resources=escaped)


def _for_marker(notebook: NotebookNode, assignment: Assignment) -> NotebookNode:
    """The written questions first, each with its rubric, and then the exercises."""
    models, questions, exercises = graded_cells(assignment.source), [], []
    for before, cell in zip([None, *notebook.cells], notebook.cells, strict=False):
        if cell.id in models and cell.cell_type == "markdown":
            rubric = nbformat.v4.new_markdown_cell(f"**Model answer.** {models[cell.id].source}")
            questions += [before, cell, rubric] if before and before.id not in models else [cell]
        elif cell.id in models:
            exercises.append(cell)
    notebook.cells = questions + exercises
    return notebook


def serve(folder: Folder, port: int, open_browser: bool, say: Callable[[str], None]) -> None:
    """Until Ctrl-C. The working folder must be the course's, where nbgrader finds its settings."""
    server = _Server.instance(
        root_dir=str(folder.root.resolve()),
        ip="127.0.0.1",
        port=port,
        open_browser=open_browser,
        default_url=_FIRST_PAGE,
        allow_root=True,
        answer_yes=True,
        log_level="WARN",
    )
    server.initialize([], find_extensions=False)
    # nbgrader complains on every page that its exchange, which we don't use, has no folder.
    server.log.addFilter(lambda record: "Unwritable directory" not in record.getMessage())
    # Ours go first, so that they are asked before nbgrader's.
    server.web_app.add_handlers(".*$", [(pattern, _TurnedOff) for pattern in _TURNED_OFF])
    load_jupyter_server_extension(server)
    settings = server.web_app.settings
    settings["nbgrader_exporter"] = _SafePages(folder, settings["nbgrader_exporter"])
    PeriodicCallback(lambda: back_up(folder), _BACKUP_SECONDS * 1000).start()
    say(f"Mark at {server.public_url}\nMarks are saved as you go. End with Ctrl-C.")
    server.start()
