"""Serves the marking page on loopback, to whoever has the course's token.

Routes are told by how a path ends, so a proxy may put any prefix before them. The token goes in a
header and not a cookie, which a browser would send to every other port of this machine.
"""

import asyncio
import contextlib
import errno
import secrets
import signal
import socket
import sqlite3
import time
import webbrowser
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from markupsafe import Markup
from pydantic import ValidationError
from tornado import httpserver, netutil, web

from grader.marking import answers
from grader.marking.dealing import Dealer
from grader.marking.live import LiveCourse
from grader.marking.question import Question, overview
from grader.marking.requests import FileRequest, ItemEdit, Marking, View
from grader.reports.pages import render
from grader.store.backups import back_up
from grader.store.marks import Refusal
from seqbook.errors import SeqbookError

Json = dict[str, Any]

_STATIC = Path(__file__).with_name("static")
_REPORT_SECONDS, _BACKUP_SECONDS = 60, 300
_MOST_REQUEST_BYTES, _MOST_PORTS = 10**6, 50
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'"
_POLICY += "; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"


class _Api:
    """Each method takes a request's body. A change is on disk before it returns."""

    def __init__(self, course: LiveCourse) -> None:
        self._course = course
        self._dealers = defaultdict[tuple[str, str], Dealer](Dealer)

    def questions(self, _: bytes) -> Json:
        with self._course.reading():
            return {"questions": overview(self._course.grades)}

    def answer(self, body: bytes) -> Json:
        with self._course.reading():
            group = Question(self._course, View.model_validate_json(body)).group
            return {"html": answers.answer_html(self._course.space, group)}

    def notebook(self, body: bytes) -> Json:
        with self._course.reading():
            group = Question(self._course, View.model_validate_json(body)).group
            return {"html": answers.notebook_html(self._course.space, group)}

    def file(self, body: bytes) -> bytes:
        request = FileRequest.model_validate_json(body)
        with self._course.reading():
            group = Question(self._course, request).group
            return answers.document(self._course.space, group, request.number)

    def mark(self, body: bytes) -> Json:
        request = Marking.model_validate_json(body)
        with self._course.changing() as changed:
            changed |= Question(self._course, request).give(request)
        return {"problem": self._course.write_files()}

    def item(self, body: bytes) -> Json:
        request = ItemEdit.model_validate_json(body)
        with self._course.changing() as changed:
            changed |= Question(self._course, request).edit(request)
        return {"problem": self._course.write_files()}

    def undo(self, body: bytes) -> Json:
        view, refusal = View.model_validate_json(body), None
        with self._course.changing() as changed:
            try:
                keys, student = Question(self._course, view).undo()
                changed |= keys
            except Refusal as error:  # it is passed over from now on, which must be stored
                refusal = error
        if refusal:
            raise refusal
        problem, groups = self._course.write_files(), Question(self._course, view).groups
        theirs = (g.id for g in groups if any(m.work.student == student for m in g.members))
        return {"problem": problem, "group": next(theirs, "")}

    def look(self, body: bytes) -> Json:
        view = View.model_validate_json(body)
        with self._course.reading():
            question, version = Question(self._course, view), self._course.version
            waiting = {group.id for group in question.groups if not group.is_done}
            ahead, others = self._dealers[view.assignment, view.question].deal(
                view.window, view.marker, view.group, [g.id for g in question.groups], waiting
            )
            shown = None if view.version == version else question.shown()
        state = {"version": version, "question": shown, "ahead": ahead, "others": others}
        return state | {"problem": self._course.write_files()}


class _Handler(web.RequestHandler):
    def initialize(self, api: _Api, token: str) -> None:
        self._api, self._token = api, token

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Cache-Control", "no-store")

    def get(self, path: str) -> None:
        if self._is_let_in(self.get_query_argument("token", "")):
            nonce = secrets.token_hex(16)
            self.set_header("Content-Security-Policy", f"{_POLICY}; script-src 'nonce-{nonce}'")
            script = "\n".join((_STATIC / n).read_text("utf-8") for n in ("saving.js", "page.js"))
            style = (_STATIC / "page.css").read_text("utf-8")
            self.finish(
                render("marking.html", nonce=nonce, script=Markup(script), style=Markup(style))
            )

    def post(self, path: str) -> None:
        if not self._is_let_in(self.request.headers.get("X-Seqbook-Token", "")):
            return
        place, _, name = path.rpartition("/")
        if not place.endswith("/api") or name.startswith("_") or name not in vars(_Api):
            raise web.HTTPError(404)
        try:
            reply = getattr(self._api, name)(self.request.body)
        except Refusal as error:
            self._fail(409, str(error))
        except ValidationError as error:
            fault = error.errors()[0]
            self._fail(400, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.")
        except (SeqbookError, OSError, sqlite3.Error) as error:  # the page tries again
            self._fail(503, str(error))
        else:
            if isinstance(reply, bytes):
                self.set_header("Content-Type", "application/octet-stream")
            self.finish(reply)

    def _is_let_in(self, token: str) -> bool:
        if not (is_right := secrets.compare_digest(token.encode(), self._token.encode())):
            self._fail(403, "Open the whole address that seqbook mark printed, with its token.")
        return is_right

    def _fail(self, status: int, why: str) -> None:
        self.set_status(status)
        self.finish({"error": why})


def serve(course: LiveCourse, port: int, open_browser: bool, say: Callable[[str], None]) -> None:
    """Until Ctrl-C, or until the terminal is closed."""
    handler = (
        r"(.*)",
        _Handler,
        {"api": _Api(course), "token": (token := course.folder.marking_token)},
    )
    course.read()
    application = web.Application([handler], log_function=lambda _: None)

    async def run() -> None:
        sockets = _listening(port)
        server = httpserver.HTTPServer(application, max_body_size=_MOST_REQUEST_BYTES)
        server.add_sockets(sockets)
        ended, loop = asyncio.Event(), asyncio.get_running_loop()
        for name in ("SIGTERM", "SIGHUP"):
            with contextlib.suppress(AttributeError, NotImplementedError, RuntimeError):  # Windows
                loop.add_signal_handler(getattr(signal, name), ended.set)
        address = f"http://127.0.0.1:{sockets[0].getsockname()[1]}/?token={token}"
        say(f"Mark at {address}\nMarks are saved as you go. End with Ctrl-C.")
        if open_browser:
            loop.run_in_executor(None, webbrowser.open, address)
        try:
            await _tend(course, ended)
        finally:
            server.stop()

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(run())
    if problem := course.write_files():
        say(problem)
    course.write_report()
    back_up(course.folder)


async def _tend(course: LiveCourse, ended: asyncio.Event) -> None:
    backed_up = time.monotonic()
    while not ended.is_set():
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), _REPORT_SECONDS)
        with contextlib.suppress(SeqbookError, OSError, sqlite3.Error):  # the page reports these
            course.write_report()
            if time.monotonic() > backed_up + _BACKUP_SECONDS:
                back_up(course.folder)
                backed_up = time.monotonic()


def _listening(port: int) -> list[socket.socket]:
    """On the next port that is free, since Jupyter may have this one."""
    for each in range(port, min(port + _MOST_PORTS, 2**16)):
        try:
            return netutil.bind_sockets(each, "127.0.0.1")
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
    raise SeqbookError(f"No port from {port} on is free. Choose another with --port.")
