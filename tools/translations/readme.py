"""The Chinese READMEs: the first screen of the English one, translated."""

from pathlib import Path

from seqbook.i18n import LANGUAGES, speaking
from seqbook.i18n.pages import translated_markdown
from seqbook.messages import message
from tools import ROOT

README = "README"
_END = "<!-- The Chinese READMEs end here. -->"
_HEADER = "<!-- From README.md, by `python -m tools.translations --update README`. -->"


def first_screen() -> str:
    return (ROOT / f"{README}.md").read_text("utf-8").partition(_END)[0].strip()


def translated_readmes() -> dict[Path, str]:
    texts = {}
    for language in LANGUAGES[1:]:
        with speaking(language, README):
            note = message("editions.model_written").render()
            text = f"{_HEADER}\n\n{translated_markdown(first_screen())}\n\n> {note}\n"
        texts[ROOT / f"{README}.{language}.md"] = text
    return texts
