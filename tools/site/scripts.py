"""Gives the site's scripts and style sheets their words."""

import json
from pathlib import Path

from sphinx.application import Sphinx

from seqbook.files import write_atomically
from seqbook.i18n import language_named
from tools.words import words_in

_FOR_SCRIPTS = ("quiz", "search", "pictures", "copy_button")


def write_words(app: Sphinx) -> None:
    if app.builder.name != "html":
        return
    words, static = words_in(language_named(app.config.language)), Path(app.outdir, "_static")
    groups = {group: words[group] for group in _FOR_SCRIPTS}
    variables = [f"  --words-{name}: {_quoted(text)};\n" for name, text in words["style"].items()]
    write_atomically(static / "words.js", f"const WORDS = {_quoted(groups)};\n", durable=False)
    write_atomically(static / "words.css", f":root {{\n{''.join(variables)}}}\n", durable=False)


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
