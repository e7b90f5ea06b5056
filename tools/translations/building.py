"""Renders each edition that is not up to date, side by side: `make translations`.

The Chinese editions go into the English site, and use its pictures and its larger files.
"""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path

from seqbook.i18n import LANGUAGES, Language
from tools import ROOT
from tools.site.editions import is_current, link_editions
from tools.translations.staging import stage
from tools.words import words_in

SITE, STAGES = ROOT / "_build/html", ROOT / "_build/editions"
OPTIONS = ["--all", "--quiet", "--warningiserror", "--keep-going"]
# Nothing reads Sphinx's own index, though every page loads it.
_SHARED = ["_images", "searchindex.js"]
_SHARED += [f"_static/{name}" for name in ("locales", "mathjax", "scripts", "styles", "vendor")]
_TO_SHARED = re.compile(rf'(?<= )(?:href|src)="(?=(?:\.\./)*(?:{"|".join(_SHARED)}))')


def render(language: Language) -> bool:
    """Whether it succeeded. If not, Sphinx's reasons are shown, and the site keeps what it had."""
    source = ROOT if language == "en" else STAGES / language
    if language != "en":
        stage(language, source)
    command = [str(Path(sys.executable).with_name("jupyter-book")), "build", str(source), *OPTIONS]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        return False
    if language != "en":
        _move_into_site(source / "_build/html", language)
    return True


def _move_into_site(rendered: Path, language: Language) -> None:
    for path in (rendered / name for name in _SHARED):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for page in rendered.rglob("*.html"):
        html = _TO_SHARED.sub(r"\g<0>../", page.read_text("utf-8"))
        for name, english in words_in("en")["attributes"].items():
            for attribute in ("title", "aria-label"):
                chinese = escape(words_in(language)["attributes"][name])
                html = html.replace(f' {attribute}="{english}"', f' {attribute}="{chinese}"')
        page.write_text(html, "utf-8")
    shutil.rmtree(SITE / language, ignore_errors=True)
    SITE.mkdir(exist_ok=True)
    shutil.move(rendered, SITE / language)


def main() -> None:
    wanted = [language for language in LANGUAGES if not is_current(SITE, language)]
    print(
        f"Rendering {', '.join(wanted)}." if wanted else "Every edition is up to date.", flush=True
    )
    with ThreadPoolExecutor() as pool:
        succeeded = dict(zip(wanted, pool.map(render, wanted), strict=True))
    link_editions(SITE)
    if failed := [language for language in wanted if not succeeded[language]]:
        sys.exit(f"Could not render {', '.join(failed)}. The reasons are above.")
    for language in LANGUAGES[1:]:
        print(f"{language}: {(SITE / language / 'index.html').relative_to(ROOT)}")


if __name__ == "__main__":
    main()
