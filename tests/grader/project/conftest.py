import shutil
from types import SimpleNamespace

import pytest

from seqbook.project import baselines, budget
from tests.classroom import seqbook
from tests.projects import BRONZE, GOLD, SILVER, pairs_file


@pytest.fixture(scope="session")
def project_course_template(tmp_path_factory):
    """Its baselines are stand-ins of a known quality. `test_starter.py` trains real ones."""
    root = tmp_path_factory.mktemp("project") / "course"
    starter = SimpleNamespace(
        translate=lambda text, width: {1: BRONZE, 5: SILVER}[width].translate(text)
    )
    translators = [GOLD, starter]
    assert seqbook("init", root, "--assignment", "01_backprop").exit_code == 0
    (root / "secret.txt").write_text("a secret\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines.Baseline, "train", lambda *_: translators.pop())
        patch.setattr(budget, "seconds_per_step", lambda **_: budget.STANDARD_SECONDS)
        result = seqbook("project", "add", pairs_file(root.parent), "--course", root)
    assert result.exit_code == 0, result.output
    assert "each half has only 40 sentences" in result.output
    return root


@pytest.fixture
def course(project_course_template, tmp_path):
    return shutil.copytree(project_course_template, tmp_path / "course")
