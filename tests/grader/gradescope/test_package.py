"""The zip file that Gradescope takes."""

import zipfile

from grader import Course
from seqbook.checks.recording import Recording
from tests.classroom import seqbook

EXPORT = ["export", "--format", "gradescope-autograder"]


def test_the_zip_is_made_before_anything_is_graded_and_lacks_the_secret(course):
    said = seqbook(*EXPORT, "--assignment", "toy", "--course", course)
    assert said.exit_code == 0
    assert "7 autograder points" in said.output
    assert "manual grading for: why (3 points)" in said.output
    with zipfile.ZipFile(course / "exports/toy-gradescope-autograder.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        for script in ("setup.sh", "run_autograder"):
            assert files[script].startswith(b"#!") and b"\r" not in files[script]
            assert archive.getinfo(script).external_attr >> 16 & 0o111
    secret = (course / "secret.txt").read_bytes().strip()
    assert not any(secret in content for content in files.values())
    assert [name for name in files if b"numbers[: end" in files[name]] == ["solutions/toy.ipynb"]
    assert "code/seqbook_content/translations/zh-TW/messages.po" in files
    assert files["language.txt"] == b"en"
    exercises = Recording.model_validate_json(files["checks.json"]).exercises
    assert all(any(probe.hidden for probe in exercise.probes) for exercise in exercises)


def test_it_needs_an_assignment_and_overwrites_no_other_kind_of_file(course, tmp_path):
    for options, complaint in [
        ([], "Say with --assignment"),
        (["--assignment", "tyo"], "no assignment tyo"),
        (["--assignment", "toy", "--out", course / "gradebook.db"], "takes a zip file"),
    ]:
        said = seqbook(*EXPORT, "--course", course, *options)
        assert (said.exit_code, complaint in said.output) == (2, True)
    made = Course(course).export("gradescope-autograder", assignment="toy", out=tmp_path / "a.zip")
    assert made.files == [tmp_path / "a.zip"]
    assert zipfile.is_zipfile(tmp_path / "a.zip")
