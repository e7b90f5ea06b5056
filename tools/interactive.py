"""Makes the interactive figures: `python -m tools.interactive`.

`NAME.html` and `NAME.js` of `book/figures/interactive/` become `book/interactive/NAME.html`. That
one file holds its style, script, words and data, because neither a page opened from disk nor
JupyterLab's viewer can be relied on to load a second.
"""

import json
from html import escape

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from seqbook.files import write_atomically
from seqbook.i18n import TAGS, Language
from tools import BOOK
from tools.words import words_in

# Each figure, and the recorded run whose details it shows.
FIGURES = {"lstm": None, "sampling": "next_words", "attention": "alignments", "bleu": None}


def render(name: str, language: Language = "en") -> str:
    loader = FileSystemLoader(BOOK / "figures" / "interactive")
    templates = Environment(loader=loader, undefined=StrictUndefined)
    recorded = None
    if run := FIGURES[name]:
        recorded = json.loads((BOOK / "results" / f"{run}.json").read_text("utf-8"))["details"]
    words = words_in(language)["figures"] | words_in(language)[name]

    def say(word: str, **markup: str) -> str:
        return escape(words[word]).format(**markup)

    values = {"name": name, "recorded": recorded, "tag": TAGS[language], "words": words, "say": say}
    return templates.get_template(f"{name}.html").render(values) + "\n"


def main() -> None:
    for name in FIGURES:
        write_atomically(BOOK / "interactive" / f"{name}.html", render(name))
        print(f"Made {name}.html")


if __name__ == "__main__":
    main()
