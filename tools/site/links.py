"""Under its title, a notebook's page links to its download, partner, slides and the glossary."""

from html import escape

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from seqbook.i18n import Language, language_named
from seqbook.learner_wheel import wheel_name
from tools.contents import Page, pages
from tools.site.downloads import FOLDER, Publication, copy_name, folder_of
from tools.words import words_in


def add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    page = next((page for page in pages() if page.name == docname), None)
    if page and page.notebook and app.builder.name == "html":
        row = _row(page, language_named(app.config.language))
        title = next(doctree.findall(nodes.title))
        title.parent.insert(title.parent.index(title) + 1, nodes.raw("", row, format="html"))


def _row(page: Page, language: Language) -> str:
    """The wheel and the slides are the English edition's."""
    words, edition = words_in(language)["links"], folder_of(language)

    def link(path: str, word: str, anchor: str = "", attribute: str = "") -> str:
        address = relative_uri(edition + page.name, path) + anchor
        label = escape(words[word].format(number=page.number), quote=False)
        return f'<a href="{address}"{attribute}>{label}</a>'

    links = [link(f"{edition}{FOLDER}/{copy_name(page.name)}", "notebook", attribute=" download")]
    publication = Publication.from_environment()
    if address := publication.link_to_colab(page.name, language):
        links.append(f'<a href="{address}">{escape(words["colab"])}</a>')
    if not publication.site:
        links.append(link(f"{FOLDER}/{wheel_name()}", "wheel", attribute=" download"))
    links.append(link(f"{edition}book/index.html", "set_up", "#set-up"))
    if page.parent:
        links.append(link(f"{edition}{page.parent}.html", "chapter"))
    assignments = [each.name for each in pages() if each.parent == page.name]
    links += [link(f"{edition}{name}.html", "assignment") for name in assignments]
    if page.slides:
        links.append(link(page.slides, "slides" if language == "en" else "english_slides"))
    links.append(link(f"{edition}book/glossary.html", "glossary"))
    return f'<nav class="page-links" aria-label="{escape(words["row"])}">{"".join(links)}</nav>'
