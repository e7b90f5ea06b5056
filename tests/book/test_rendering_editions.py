"""A book of two pages goes through `make book` and `make translations`, as the workflow would."""

import os
import shlex
import shutil
import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import polib
import pytest
import yaml
from packaging.requirements import Requirement
from playwright.sync_api import expect

from seqbook.i18n import speaking
from seqbook.i18n.catalogues import digest_comment
from seqbook.messages import message
from tests.browsing import phone
from tools import ROOT
from tools.translations.building import OPTIONS

pytestmark = pytest.mark.browser

OURS = ["seqbook", "grader", "tools", "translations", "book"]
BOOK = [".venv/bin/jupyter-book", "build", ".", *OPTIONS]
TRANSLATIONS = [".venv/bin/python", "-m", "tools.translations.building"]
CONTENTS = (
    "{format: jb-book, root: book/index, parts: [{caption: A, chapters: [file: book/primer]}]}"
)
FIRST_PAGE = "# Gates\n\nA gate is *open*.\n\n## Set up\n\nIt takes **three** commands.\n"
CHINESE = {
    "Gates": "閘",
    "A gate is *open*.": "閘是*開著*的。",
    "Set up": "安裝",
    "It takes **two** commands.": "需要**兩個**指令。",
}


def packages_of_the_workflow():
    workflow = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())
    install = next(step["run"] for step in workflow["jobs"]["build"]["steps"] if "run" in step)
    wanted, found = [Requirement(name) for name in shlex.split(install)[6:]], {}
    while wanted:
        requirement = wanted.pop()
        if (key := (requirement.name, *requirement.extras)) not in found:
            found[key] = distribution(requirement.name)
            extras = [{"extra": extra} for extra in ("", *requirement.extras)]
            needs = map(Requirement, found[key].requires or [])
            wanted += [n for n in needs if not n.marker or any(map(n.marker.evaluate, extras))]
    return found.values()


def make_environment(folder):
    """With links to those packages, and with nothing else that is installed here."""
    venv.create(folder, symlinks=True)
    (installed,) = folder.glob("lib/*/site-packages")
    tops = {p.locate_file(file.parts[0]) for p in packages_of_the_workflow() for file in p.files}
    for top in (top for top in tops if top.name != ".."):
        (installed / top.name).symlink_to(top)
    assert (installed / "sphinx").is_dir() and not (installed / "torch").exists()
    script = Path(sys.executable).with_name("jupyter-book").read_text().partition("\n")[2]
    (folder / "bin/jupyter-book").write_text(f"#!{folder}/bin/python\n{script}")
    (folder / "bin/jupyter-book").chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    for folder in OURS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    config["sphinx"]["config"]["include_patterns"] = ["book/index.md", "book/primer.ipynb"]
    config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    (tmp_path / "_config.yml").write_text(yaml.safe_dump(config))
    (tmp_path / "_toc.yml").write_text(CONTENTS)
    (tmp_path / "book/index.md").write_text(FIRST_PAGE)
    catalogue = polib.POFile()
    catalogue += [
        polib.POEntry(msgid=e, msgstr=c, comment=digest_comment(e)) for e, c in CHINESE.items()
    ]
    catalogue.save(tmp_path / "translations/zh-TW/book/index.po")
    make_environment(tmp_path / ".venv")
    return tmp_path


def make(command, checkout):
    environment = os.environ | {"PYTHONPATH": ""}
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_editions_join_the_english_show_what_is_stale_and_outlast_it(checkout, browser):
    site = checkout / "_build/html"
    assert "make translations" not in make(BOOK, checkout)
    assert "zh-TW" not in (site / "book/index.html").read_text("utf-8")

    assert "Rendering zh-TW, zh-CN." in make(TRANSLATIONS, checkout)
    assert "up to date" in make(TRANSLATIONS, checkout)
    assert [path.parent for path in site.rglob("*.whl")] == [site / "colab"]
    assert [path.parent for path in site.rglob("_images")] == [site]

    (checkout / "book/index.md").write_text(FIRST_PAGE + "\nA new line.\n")
    assert "zh-TW, zh-CN. Run `make translations`." in make(BOOK, checkout)

    with speaking("zh-TW"):
        note = message("editions.stale", english="").render().strip()
    with phone(browser) as page:
        page.goto((site / "book/index.html").as_uri())
        page.evaluate("pageIsSet")
        page.get_by_role("link", name="繁體中文").tap()
        expect(page.locator("#gates > p:lang(zh-Hant)")).to_have_text("閘是開著的。")
        expect(page.locator("#gates em")).to_have_css("font-style", "normal")
        expect(page.locator("#set-up > h2")).to_contain_text("安裝")
        stale = page.locator("#set-up > p:lang(en)")
        expect(stale).to_contain_text("It takes three commands.")
        expect(stale.locator(":lang(zh-Hant)")).to_have_text(note)
        assert "兩個" not in page.content()
        page.evaluate("pageIsSet")
