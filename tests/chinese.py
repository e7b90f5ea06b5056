"""Helpers for tests of the Chinese edition."""

import json
import re

from grader.assignments.assignment import Assignment
from seqbook.i18n import edition_of, speaking_of
from seqbook.i18n.pages import translated_notebook
from tools import ROOT

BACKPROP = Assignment(ROOT / "solutions/01_backprop")


def in_language(notebook, language, name="01_backprop"):
    with speaking_of(edition_of(name), language):
        return translated_notebook(json.loads(json.dumps(notebook)))


def handed_out(language, name="01_backprop"):
    stored = json.loads((ROOT / "exercises" / name / f"{name}.ipynb").read_bytes())
    for cell in stored["cells"]:
        cell["source"] = "".join(cell["source"])
    return in_language(stored, language, name)


def stripped(notebook):
    """Of its ids and all its metadata."""
    return {"cells": [{k: c[k] for k in ("cell_type", "source")} for c in notebook["cells"]]}


def english_in(text):
    """Three words in a row, outside code."""
    return re.findall("[a-z]+ [a-z]+ [a-z]+", re.sub(r"`[^`]*`|行：.*|Error: .*", "", text))
