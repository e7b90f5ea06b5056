"""The final project, from its release to the term's grades."""

import csv
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

from grader import Course
from grader.project.assignment import Project
from grader.running.runner import LocalRunner
from seqbook.checks.notebook import NotPassed, check
from seqbook.project.data import load_test_set
from seqbook.project.translations import WrongFile, as_table, write_translations
from tests.chinese import english_in, stripped
from tests.classroom import edit, feedback, grades, hand_in, seqbook
from tests.projects import BRONZE, GOLD, SILVER, Knowing, pairs_file, starter, translations_by
from tools.lms_downloads import Student, canvas_download, moodle_download, moodle_worksheet, zipped


@pytest.fixture(autouse=True)
def nothing_is_run(monkeypatch):
    """So a project is graded on a machine without a sandbox too."""
    monkeypatch.setattr(LocalRunner, "require_ready", lambda _: pytest.fail("it needs no runner"))


def work(course, student, translator, **answers):
    return {
        f"{student}/project.ipynb": starter(course, **answers),
        f"{student}/translations.tsv": translations_by(translator, course),
    }


def column(course, name):
    return {student: row[name] for student, row in grades(course, "project").items()}


def pseudonyms(course):
    with (course / "project-pseudonyms.csv").open(encoding="utf-8-sig") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def leaderboard(course):
    return (course / "project-leaderboard.html").read_text("utf-8")


def close(course):
    result = seqbook("project", "close", "--course", course)
    assert result.exit_code == 0, result.output
    return result.output


def test_nothing_that_is_handed_out_has_a_reference_or_the_rubric(course):
    files = [p for stage in ("release", "source") for p in (course / stage).rglob("*.*")]
    released = "".join(p.read_text("utf-8") for p in files if p.suffix != ".whl").lower()
    project = Project(course / "solutions/project")
    assert [each for each in project.key.references if each.lower() in released] == []
    assert "is_private" not in released
    assert sorted(p.name for p in (course / "release/project").rglob("*.*")) == [
        *("project.checks.json", "project.ipynb", "project.json"),
        *("test.tsv", "training.tsv", "validation.tsv"),
    ]
    assert b"Rubric" not in starter(course)
    assert b"NotImplementedError" not in starter(course)
    with zipfile.ZipFile(next(course.glob("release/*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if re.search("references|grader/", name)]


def test_the_baselines_earn_their_shares_on_either_half(course, grade):
    students = {"ann": BRONZE, "bob": SILVER, "cy": GOLD, "di": Knowing(21)}
    said = grade({n: c for each in students.items() for n, c in work(course, *each).items()})
    assert "Check:" not in said
    before = column(course, "score")
    assert [before[name] for name in ("ann", "bob", "cy")] == ["8", "10", "20"]
    assert 10 < float(before["di"]) < 20
    assert "still open" in " ".join(Course(course).export("term").notes)
    assert "di, project: was" in close(course)
    assert column(course, "score") | {"di": before["di"]} == before
    term = Course(course).export("term")
    assert "still open" not in " ".join(term.notes)
    assert [row[term.rows[0].index("percent")] for row in term.rows[1:4]] == ["20", "25", "50"]
    names = {student: row["pseudonym"] for student, row in pseudonyms(course).items()}
    assert sorted(names, key=lambda s: leaderboard(course).index(names[s])) == [
        *("cy", "di", "bob", "ann")
    ]
    for student in students:
        page = feedback(course, student, "project")
        assert [s for s in students if names[s] in page] == [student]
        assert not re.search(rf"\b{student}\b", leaderboard(course))
    assert "published solutions" not in (course / "report.html").read_text("utf-8")


def test_until_it_is_closed_nothing_for_students_depends_on_the_private_half(course, grade):
    project = Project(course / "solutions/project")
    good, bad = (each.translate(project.test.sentences) for each in (SILVER, Knowing(3)))
    mixed = [
        b if private else g for g, b, private in zip(good, bad, project.key.is_private, strict=True)
    ]

    def seen(translations):
        table = as_table(zip(project.test.ids, translations, strict=True))
        grade({"project.ipynb": starter(course), "translations.tsv": table}, "--student", "ann")
        return feedback(course, "ann", "project"), leaderboard(course), column(course, "score")

    before = seen(good)
    assert seen(mixed) == before
    assert "Private BLEU" not in leaderboard(course)
    close(course)
    assert float(column(course, "score")["ann"]) < 4
    assert "Private BLEU" in leaderboard(course)
    assert seqbook("undo", 1, "--reason", "Too early", "--course", course).exit_code == 0
    assert seen(mixed) == before


def test_it_is_not_closed_before_it_is_due(course):
    (course / "deadlines.toml").write_text('timezone = "UTC"\n[project]\ndue = "2999-01-01 12:00"')
    result = seqbook("project", "close", "--course", course)
    assert (result.exit_code, "not due until 2999-01-01 12:00" in result.output) == (2, True)


def workbook(table):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in table.decode("utf-8-sig").splitlines():
        book.active.append(line.split("\t"))
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("download", [canvas_download, moodle_download])
def test_a_download_as_students_hand_it_in(course, grade, download):
    notebook, table = starter(course), translations_by(SILVER, course)
    text, worse = table.decode("utf-8-sig"), translations_by(BRONZE, course)
    plain = [line.partition("\t")[2] for line in text.splitlines()]
    release = course / "release"
    folder = {str(p.relative_to(release)): p.read_bytes() for p in release.glob("project/**/*.*")}
    scored = [
        {"translations-2.tsv": table},
        {"My output.txt": text.replace("\n", "\r\n").encode("utf-16")},
        {"translations.csv": ("id;text\n" + text.replace("\t", ";") + ";\n\n").encode()},
        {"final.xlsx": workbook(table)},
        {"out.txt": "\n".join(plain).encode(), "notes.txt": b"It was fun."},
        {"translations.tsv": table, "translations_old.tsv": worse},
        {"translations (1).tsv": table, "copy.tsv": text.encode()},
    ]
    causes = {
        "No file of translations": {"test.tsv": folder["project/data/test.tsv"]},
        "has 79 lines, but the test set has 80": {"out.txt": "\n".join(plain[1:]).encode()},
        "another test set": {"a.tsv": re.sub(r"(?m)^\w+", "zzzzz", text).encode()},
        "no better than other sentences": {"out.txt": "\n".join(plain[::-1]).encode()},
        "unclear which": {"one.tsv": table, "two.tsv": worse},
        "not text in UTF-8": {"translations.docx.tsv": b"\x80\x81"},
    }
    files = [{"Final (1).ipynb": notebook} | each for each in (*causes.values(), *scored)]
    files += [{"all.zip": zipped(folder | {"project/translations.tsv": table})}, scored[0]]
    grade(download(Student(n, f"Ann Lee{n}", each) for n, each in enumerate(files)))
    assert "/translations-2.tsv</li>" not in (course / "report.html").read_text("utf-8")
    rows = sorted(grades(course, "project").values(), key=lambda row: row["student"][-2:])
    for row, cause in zip(rows, causes, strict=False):
        assert (row["status"], row["score"], row["auto_score"]) == ("needs-marking", "", "")
        assert cause in row["problem"]
        assert cause in feedback(course, row["student"], "project")
    assert [row["auto_score"] for row in rows[len(causes) :]] == ["10"] * (len(scored) + 1) + [""]
    assert "no assignment notebook: only translations-2.tsv" in rows[-1]["problem"]
    assert not list(course.glob("submitted/**/training.tsv"))


@pytest.mark.parametrize(
    ("download", "second"),
    [(canvas_download, "translations-1.tsv"), (moodle_download, "translations (1).tsv")],
)
def test_a_numbered_second_file_does_not_lose_to_the_first(course, grade, download, second):
    files = {"project.ipynb": starter(course), "translations.tsv": translations_by(SILVER, course)}
    tables = translations_by(GOLD, course), files["translations.tsv"]
    grade(download(Student(n, f"Ann Lee{n}", files | {second: t}) for n, t in enumerate(tables)))
    assert [*column(course, "score").values()] == ["", "10"]
    assert "unclear which" in next(iter(column(course, "problem").values()))


@pytest.mark.parametrize("lms", ["canvas", "moodle"])
def test_while_it_is_open_feedback_is_exported_before_there_is_a_score(
    course, grade, tmp_path, lms
):
    notebook = {"project.ipynb": starter(course, method="An LSTM.")}
    table = {"translations.tsv": translations_by(SILVER, course)}
    theirs = [notebook | table, notebook, table, {}]
    students = [Student(n, f"Ann Lee{n}", files) for n, files in enumerate(theirs)]
    grade({"canvas": canvas_download, "moodle": moodle_download}[lms](students))
    (sheet := tmp_path / "worksheet.csv").write_text(moodle_worksheet(students), "utf-8")
    template = sheet if lms == "moodle" else None
    made = Course(course).export(lms, assignment="project", template=template)
    assert (made.exported, len(made.left_out)) == ([], 3)
    with zipfile.ZipFile(made.files[1]) as archive:
        pages = [archive.read(name).decode() for name in sorted(archive.namelist())]
    told = ["On the leaderboard you are", "No file of translations", "no assignment notebook"]
    assert [text in page for text, page in zip(told, pages, strict=True)] == [True] * 3
    close(course)
    assert Course(course).export(lms, assignment="project", template=template).feedback == {}


def test_either_file_may_come_again_and_only_its_own_marks_go(course, grade, tmp_path):
    def status():
        [row] = Course(course).grades()
        return row.points["translations"].score, row.points["method"].score

    grade({"ann/project.ipynb": starter(course, method="An LSTM.")})
    for question, score in {"translations": 0, "method": 4}.items():
        Course(course).overrule("ann", "project", score, question=question, reason="Marked")
    assert status() == (0, 4)
    for name, translator, score in [("translations.tsv", SILVER, 10), ("best.txt", GOLD, 20)]:
        (tmp_path / name).write_bytes(translations_by(translator, course))
        Course(course).grade(tmp_path / name, student="ann")
        assert status() == (score, 4)
    assert {p.name for p in course.glob("submitted/ann/project/*")} == {"project.ipynb", "best.txt"}
    grade({"ann/project.ipynb": starter(course, method="A Transformer.")})
    assert status() == (20, None)
    grade({"ann/project.ipynb": starter(course)})
    assert Course(course).grades()[0].result.written["method"] == "A Transformer."


@pytest.mark.parametrize("between", [{}, {"ann/project.ipynb": b"{damaged"}], ids=["", "damaged"])
def test_translations_that_come_first_wait_for_their_notebook(course, grade, between):
    grade({"ann/translations.tsv": translations_by(BRONZE, course)})
    grade({"ann/translations.tsv": translations_by(SILVER, course)})
    if between:
        grade(between)
    assert column(course, "status") == {"ann": "unreadable"}
    grade({"ann/project.ipynb": starter(course)})
    assert column(course, "score") == {"ann": "10"}
    kept = {path.name for path in course.glob("submitted/ann/project/*")}
    assert kept == {"project.ipynb", "translations.tsv"}


def test_translations_outlast_a_damaged_notebook_between_two_good_ones(course, grade):
    grade(work(course, "ann", SILVER))
    grade({"ann/project.ipynb": b"{damaged"})
    assert column(course, "status") == {"ann": "unreadable"}
    grade({"ann/project.ipynb": starter(course, method="An LSTM.")})
    assert column(course, "auto_score") == {"ann": "10"}


def test_unreadable_work_whose_translations_were_not_kept_can_be_handed_in_again(course, grade):
    grade({"ann/translations.tsv": translations_by(SILVER, course)})
    (course / "submitted/ann/project/translations.tsv").unlink()
    with Course(course)._open(None) as space:  # as release 0.5.0 left it
        space.put(space.work(("ann", "project")).but(files={}, folder_digest=""))
    grade(work(course, "ann", SILVER))
    assert column(course, "score") == {"ann": "10"}


def test_lateness_and_other_tiers_count_as_in_any_assignment(course, grade):
    rules = 'timezone = "UTC"\n[project]\ndue = "2026-01-15 17:00"\npercent_per_day = 10\n'
    (course / "deadlines.toml").write_text(rules)
    grade(work(course, "ann", SILVER), "--time", "2026-01-16 09:00")
    assert column(course, "score") == {"ann": "6"}
    edit(course / "solutions/project/hidden/tiers.toml", "40, 50", "60, 80")
    assert Course(course).grade().changed == ["ann, project: was 6, now 12"]
    edit(course / "solutions/project/hidden/tiers.toml", "60, 80", "80, 60")
    assert "three rising numbers" in seqbook("grade", "--course", course).output


def test_looked_up_references_are_flagged_to_the_instructor_alone(course, grade):
    said = grade(work(course, "ann", Knowing(30)) | work(course, "bob", GOLD))
    assert "ann, project: The translations are implausibly near" in said
    assert "bob, project" not in said
    assert column(course, "score") == {"ann": "20", "bob": "20"}
    assert "implausibly" in (course / "report.html").read_text("utf-8")
    assert "implausibly" not in feedback(course, "ann", "project") + leaderboard(course)
    ann, bob = (pseudonyms(course)[name]["pseudonym"] for name in ("ann", "bob"))
    assert ann in leaderboard(course)
    Course(course).overrule("ann", "project", 0, question="translations", reason="Looked up")
    assert (ann in leaderboard(course), bob in leaderboard(course)) == (False, True)


def test_the_untouched_starter_in_a_students_folder_is_no_submission(course, tmp_path):
    from grader.pipeline import grading

    answered = json.loads((course / "source/01_backprop/01_backprop.ipynb").read_bytes())
    files = {"ann/project/project.ipynb": starter(course), "ann/01_backprop.ipynb": answered}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grading.Grader, "grade", lambda *_: iter(()))
        summary = Course(course).grade(hand_in(tmp_path / "batch", files))
    assert [row.assignment for row in summary.grades] == ["01_backprop"]


def test_a_learners_check_reads_the_file_and_trains_nothing(course, tmp_path):
    folder = shutil.copytree(course / "release/project", tmp_path / "mine")
    assert "There is no translations.tsv" in seqbook("check", folder).output
    (folder / "translations.tsv").write_bytes(translations_by(BRONZE, course))
    said = seqbook("check", folder).output
    assert "has the right form, with 80 translations" in said
    assert "Still to do: the question method" in said


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [(50, [], "at least 200 pairs"), (400, ["--minutes", 0], "--minutes must be above 0")],
)
def test_a_refusal_leaves_no_project(course, tmp_path, count, options, cause):
    command = "project", "add", pairs_file(tmp_path, count), "--course", course, *options
    assert "exists already" in seqbook(*command).output
    shutil.rmtree(course / "solutions/project")
    assert cause in seqbook(*command).output
    assert not (course / "solutions/project").exists()


def test_in_chinese_it_has_its_own_figures_and_a_blank_report_is_blank(course, grade, monkeypatch):
    Course.create(course, [], language="zh-CN")
    notebook = json.loads(starter(course))
    prose = "".join("".join(c["source"]) for c in notebook["cells"] if c["cell_type"] != "code")
    assert "**5 标准分钟**" in prose and "各有 40 个句子" in prose and english_in(prose) == []
    files = work(course, "a", GOLD) | {"a/project.ipynb": stripped(notebook)}
    english = (course / "editions/en/project.ipynb").read_bytes()
    grade(files | work(course, "b", GOLD) | {"b/project.ipynb": english})
    assert column(course, "score") == {"a": "20", "b": "20"}
    assert "化名" in feedback(course, "a", "project") and "排行榜" in leaderboard(course)
    assert "Leaderboard" in (course / "project-leaderboard-en.html").read_text("utf-8")
    monkeypatch.chdir(course / "release/project")
    with pytest.raises(NotPassed, match="还没有"):
        check("project", "translations")
    with pytest.raises(WrongFile) as raised:
        write_translations([], load_test_set(Path("data")))
    assert raised.value._render_traceback_()[0].startswith("译文有 0 句")
