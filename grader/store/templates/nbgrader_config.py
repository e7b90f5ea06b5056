"""For nbgrader's own commands. `solutions/` does not depend on it."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

c = get_config()  # type: ignore[name-defined]  # noqa: F821
c.CourseDirectory.course_id = "seqbook"
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.Execute.timeout = 300  # some checks train a model


def copy_without_links(self: Any, source: str, target: str, log: Any = None) -> None:
    """For `nbgrader collect`, which would follow a student's link to your solutions."""

    def links(folder: str, names: list[str]) -> list[str]:
        return [
            name for name in names if Path(source).is_symlink() or Path(folder, name).is_symlink()
        ]

    with tempfile.TemporaryDirectory() as scratch:
        exchange.Exchange.do_copy(
            self, shutil.copytree(source, f"{scratch}/work", ignore=links), target, log
        )


exchange: Any = sys.modules.get("nbgrader.exchange.default")
if exchange:
    exchange.ExchangeCollect.do_copy = copy_without_links
