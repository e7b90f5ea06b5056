"""Starts `seqbook mark` as its user does, and asks it what the page would."""

import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

from tests.classroom import edit

ITEMS = ["A square is never negative.", "Nor is a sum of them.", "The root $\\sqrt{x}$ is not."]


def with_rubric(course):
    lines = "".join(f"\n# - 1 point: {item}" for item in ITEMS)
    path = course / "solutions/toy/assignment.py"
    edit(path, "a sum of squares.", f"a sum of squares.\n#\n# **Rubric.**\n#{lines}")


@contextmanager
def marking(course, port=0):
    """The process, and the address that it printed."""
    command = [sys.executable, "-c", "from seqbook_cli.main import app; app()", "mark"]
    command += ["--course", course, "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\S+", line) for line in server.stdout)
            yield server, next(filter(None, found))[0]
        finally:
            server.kill()


class Refused(Exception):
    pass


class Marker:
    def __init__(self, address, name, question="why", **view):
        self.home, _, self.token = address.partition("?token=")
        self.view = {"marker": name, "window": name, "assignment": "toy", "question": question}
        self.view |= {"names": True, **view}

    def ask(self, name, **body):
        data, headers = json.dumps(self.view | body).encode(), {"X-Seqbook-Token": self.token}
        request = urllib.request.Request(f"{self.home}api/{name}", data, headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request) as reply:
                return reply.read() if name == "file" else json.load(reply)
        except urllib.error.HTTPError as error:
            with error:
                raise Refused(f"{error.code} {error.read().decode()}") from None

    @property
    def question(self):
        return self.ask("look")["question"]

    def group(self, student):
        return next(group for group in self.question["groups"] if student in group["names"])

    def mark(self, student, seen=None, **change):
        group = seen or self.group(student)
        return self.ask("mark", group=group["id"], revision=group["revision"], **change)

    def edit(self, place, **change):
        item = self.question["items"][place]
        was = {"id": item["id"], "was": [item["text"], item["points"]], "text": item["text"]}
        return self.ask("item", **was | {"points": str(item["points"])} | change)
