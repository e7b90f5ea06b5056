"""A course in Chinese, and a class that mixes languages."""

import json
import re
import shutil
import zipfile

import pytest

from grader import Course
from grader.gradescope import results
from grader.pipeline.exporting import _feedback
from grader.records import ManualMark
from grader.store import notebooks
from seqbook.i18n import LANGUAGES, speaking, translated
from tests.chinese import BACKPROP, english_in, in_language, stripped
from tests.classroom import FINAL, feedback, grades, hand_in, seqbook
from tests.nbgrader_courses import nbgrader
from tools.sample_class import solved

pytestmark = pytest.mark.xdist_group("chinese course")

NAME = "01_backprop"
ANSWERS = {"log_softmax": BACKPROP.mistaken("log_softmax", "overflows")}


def init(course, *options):
    result = seqbook("init", course, "--assignment", NAME, *options)
    assert result.exit_code == 0, result.output
    return result.output


def title_in(path):
    return "".join(json.loads(path.read_bytes())["cells"][0]["source"])[:6]


def language_of(course, student, name=NAME):
    return re.search('<html lang="(.+)">', feedback(course, student, name))[1]


@pytest.fixture(scope="module")
def graded(toy_course_template, tmp_path_factory):
    """In Simplified Chinese, with the same answers in each language."""
    course = shutil.copytree(toy_course_template, tmp_path_factory.mktemp("mixed") / "course")
    init(course, "--language", "zh-CN")
    work = solved(BACKPROP, ANSWERS | {"repetition": "YOUR ANSWER HERE"})
    files = {f"{each}/work.ipynb": stripped(in_language(work, each)) for each in LANGUAGES}
    written = solved(BACKPROP, ANSWERS | {"repetition": "梯度每一步都乘上同一個數。"})
    files |= {"wrote/a.ipynb": in_language(written, "zh-TW"), f"cut/{NAME}.ipynb": b"{"}
    said = seqbook("grade", hand_in(course.with_name("class"), files), "--course", course).output
    assert "cut short" in said and not re.search("[一-鿿]", said)
    return course


def test_the_same_answers_get_the_same_grade(graded):
    rows = grades(graded, NAME)
    [alike] = {tuple(rows[each][c] for c in ("status", "score", "mistakes")) for each in LANGUAGES}
    assert (alike[0], alike[2]) == ("graded", "log_softmax: overflows")
    assert (rows["wrote"]["status"], rows["wrote"]["auto_score"]) == ("needs-marking", alike[1])


def test_feedback_is_in_the_notebooks_language_or_else_the_courses(graded):
    found = [language_of(graded, student) for student in (*LANGUAGES, "cut")]
    assert found == ["en", "zh-Hant-TW", "zh-Hans-CN", "zh-Hans-CN"]
    for student in ("zh-TW", "zh-CN", "cut"):
        page = feedback(graded, student, NAME).partition("<body>")[2]
        assert english_in(re.sub(r'(?s)<div class="highlight">.*?</div>|<[^>]+>', "", page)) == []
    assert not re.search("[一-鿿]", feedback(graded, "en", NAME))
    assert 'lang="en"' in (graded / "report.html").read_text("utf-8")


def test_the_english_edition_is_known_as_english_whatever_its_title(graded, tmp_path):
    course = shutil.copytree(graded, tmp_path / "course")
    english = (course / "editions/en/toy.ipynb").read_bytes()
    assert b"# Assignment" not in english
    seqbook("grade", hand_in(tmp_path / "class", {"ann/toy.ipynb": english}), "--course", course)
    assert language_of(course, "ann", "toy") == "en"


def test_a_damaged_manifest_does_not_lose_the_language(graded, tmp_path):
    course = shutil.copytree(graded, tmp_path / "course")
    whole = (course / "seqbook.json").read_bytes()
    (course / "seqbook.json").write_bytes(whole[:5])
    assert "Released" not in seqbook("grade", "--course", course).output
    assert (course / "seqbook.json").read_bytes() == whole


def test_so_are_the_rubric_the_lms_notebook_and_gradescopes_results(graded, tmp_path):
    course = Course(shutil.copytree(graded, tmp_path / "course"))
    with course._open(None) as space, space.gradebook.transaction():
        marks = space.marks(NAME, "repetition")
        first, second, _ = marks.rubric.items
        marks.edit(second.model_copy(update={"text": "In the marker's own words."}), "me")
        marks.give({"wrote": ManualMark(items=(first.id, second.id))}, "me")
    grade = next(each for each in course.grade().grades if each.student == "wrote")
    with course._open(None) as space:
        notebook = json.loads(_feedback(space, "a.ipynb", grade))
        recording = space.recording(NAME)
    with speaking("zh-TW", "rubrics"):
        ours = translated(first.text)
    for shown in (
        feedback(course.path, "wrote", NAME),
        "".join(c["source"] for c in notebook["cells"]),
    ):
        assert "own words" in shown and ours.partition("$")[0] in shown
    assert notebook["cells"][0]["source"].startswith("# 作業 1")
    shown = results.results(grade.result, recording, "a.ipynb", "zh-TW")
    assert english_in("\n".join(each["output"] for each in [shown, *shown["tests"]])) == []


def test_another_language_is_released_and_nothing_is_graded_again(graded, tmp_path):
    course = shutil.copytree(graded, tmp_path / "course")
    kept = [course / "grades.csv", *course.glob("release/*/*.json")]
    before = [path.read_bytes() for path in kept]
    assert "edited by hand" not in init(course, "--language", "zh-TW")
    assert [title_in(course / s / NAME / f"{NAME}.ipynb") for s in ("source", "release")] == [
        "# 作業 1"
    ] * 2
    assert (language_of(course, "cut"), language_of(course, "zh-CN")) == (
        "zh-Hant-TW",
        "zh-Hans-CN",
    )
    assert "Released" not in init(course)
    assert "Grading" not in seqbook("grade", "--course", course).output
    assert [path.read_bytes() for path in kept] == before


def test_it_hands_out_each_language_and_an_instructors_own_text_as_written(graded):
    titles = [title_in(graded / "editions" / each / f"{NAME}.ipynb") for each in LANGUAGES]
    assert titles == ["# Assi", "# 作業 1", "# 作业 1"]
    own = (graded / "release/toy/toy.ipynb").read_text("utf-8")
    assert '"language": "zh-CN"' in own and not re.search("[一-鿿]", own)
    with zipfile.ZipFile(next(graded.glob("release/*.whl"))) as wheel:
        assert wheel.read("seqbook_content/.seqbook-language") == b"zh-CN\n"
    assert json.loads((graded / "seqbook.json").read_bytes()) == {"format": 4, "language": "zh-CN"}


def test_its_quizzes_have_the_same_numbers_in_chinese(graded, course):
    banks = [
        Course(each).export("moodle-quiz").files[0].read_text("utf-8") for each in (graded, course)
    ]
    chinese, english = (re.findall(r"<text>(-?[\d.]+)</text>", bank) for bank in banks)
    assert chinese == english != [] and "答对了" in banks[0] and "译文。）" not in banks[0]


def test_it_remembers_the_wording_that_it_has_handed_out(course, grade, monkeypatch):
    """However much a correction changes."""
    write, earlier = notebooks._in_language, "請談談你對這件事的看法。"
    with monkeypatch.context() as patch:
        patch.setattr(notebooks, "catalogues_digest", lambda *_: "earlier")
        patch.setattr(
            notebooks, "_in_language", lambda *a: re.sub("Say in a.*negative.", earlier, write(*a))
        )
        init(course, "--language", "zh-TW")
    given = (course / "release/toy/toy.ipynb").read_bytes()
    assert earlier.encode() in given
    assert "Released toy in zh-TW" in grade({"a/toy.ipynb": stripped(json.loads(given))})
    assert (grades(course)["a"]["status"], grades(course)["a"]["score"]) == ("graded", "0")


def test_a_course_without_a_language_is_as_it_was(course, grade):
    before = {path: path.read_bytes() for path in course.glob("*/*/*.ipynb")}
    assert "Released" not in grade({"a/toy.ipynb": FINAL})
    assert all(path.read_bytes() == content for path, content in before.items())
    assert json.loads((course / "seqbook.json").read_bytes()) == {"format": 2}
    assert language_of(course, "a", "toy") == "en" and not (course / "editions").exists()


@pytest.mark.slow
def test_variants_are_released_in_chinese(tmp_path):
    init(tmp_path, "--variants", "--language", "zh-TW")
    text = (tmp_path / "release" / NAME / f"{NAME}.ipynb").read_text("utf-8")
    assert text.count("在本課程中") == text.count("convention=") >= 2
    assert "沒有對應現行英文" not in text


@pytest.mark.kernel
def test_stock_nbgrader_releases_and_grades_it(graded, tmp_path):
    course = shutil.copytree(graded, tmp_path / "course")
    nbgrader(course, "generate_assignment", NAME, "--force")
    assert title_in(course / "release" / NAME / f"{NAME}.ipynb") == "# 作业 1"
    nbgrader(course, "autograde", NAME, "--student", "wrote", "--force")
    ran = (course / "autograded/wrote" / NAME / f"{NAME}.ipynb").read_text("utf-8")
    assert (ran.count(": 通過。"), ran.count("✗ log_softmax") > 0) == (6, True)
