import shutil

import pytest

from grader import Course
from tests.nbgrader_courses import CONFIG, LAB, write


@pytest.fixture(scope="session")
def lab_template(tmp_path_factory):
    course = write(tmp_path_factory.mktemp("plain"), LAB | {"nbgrader_config.py": CONFIG})
    Course(course).grades()
    return course


@pytest.fixture
def lab(lab_template, tmp_path):
    """An nbgrader course with one assignment, which seqbook has opened once."""
    return shutil.copytree(lab_template, tmp_path / "course")
