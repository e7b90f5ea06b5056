"""A book of two pages goes through `make book` and `make translations`, as the workflow would."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, packages_distributions, requires
from pathlib import Path

import polib
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from seqbook.i18n import speaking
from seqbook.i18n.catalogues import digest_comment
from seqbook.messages import message
from tests.browsing import phone
from tools import ROOT
from tools.translations.building import OPTIONS

pytestmark = pytest.mark.browser

OURS = ["seqbook", "grader", "tools", "translations", "book"]
BOOK = [Path(sys.executable).with_name("jupyter-book"), "build", ".", *OPTIONS]
TRANSLATIONS = [sys.executable, "-m", "tools.translations.building"]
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


def modules_that_the_workflow_lacks():
    workflow = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())
    install = next(step["run"] for step in workflow["jobs"]["build"]["steps"] if "run" in step)
    wanted, have = [Requirement(name) for name in shlex.split(install)[6:]], set()
    while wanted:
        package = wanted.pop()
        if (name := canonicalize_name(package.name)) not in have or package.extras:
            have.add(name)
            try:
                needs = [Requirement(line) for line in requires(name) or []]
            except PackageNotFoundError:
                continue
            extras = [{"extra": extra} for extra in ("", *package.extras)]
            wanted += [n for n in needs if not n.marker or any(map(n.marker.evaluate, extras))]
    return [
        module
        for module, providers in packages_distributions().items()
        if module not in (*OURS, *sys.stdlib_module_names)
        and not have & set(map(canonicalize_name, providers))
    ]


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
    lacking = modules_that_the_workflow_lacks()
    assert {"torch", "nbgrader", "matplotlib"} <= set(lacking)
    blocking = f"import sys\nfor name in {lacking}:\n    sys.modules.setdefault(name, None)\n"
    (tmp_path / "sitecustomize.py").write_text(blocking)
    return tmp_path


def make(command, checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout)}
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
