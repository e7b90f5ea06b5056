"""From a download to a batch: whose each file is, and which one counts. Nothing is run."""

import io
import json
import sqlite3
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.cache import Cache
from grader.intake import uploads
from grader.intake.owners import Owners
from grader.intake.selection import Selection
from grader.records import Leftovers, usable_id
from grader.store.folder import Folder
from seqbook.errors import SeqbookError
from tests.classroom import TOY, blank, cell, hand_in, toy
from tools import ROOT
from tools.damage import PACKINGS, RUINOUS, as_bytes
from tools.lms_downloads import Student, canvas_download, moodle_download, zipped
from tools.sample_class import solved

WORK, BLANK = as_bytes(toy()), as_bytes(blank())
LESS = as_bytes(toy(fit=cell(blank(), "fit")["source"]))
BACKPROP = as_bytes(solved(type(TOY)(ROOT / "solutions/01_backprop")))


@pytest.fixture(scope="module")
def read(toy_course_template, tmp_path_factory):
    course = Folder(toy_course_template)
    recordings = {name: course.recording(name) for name in course.assignments()}
    cache = Cache(sqlite3.connect(":memory:"))

    def run(download, as_folder=False, assignment=None):
        folder = tmp_path_factory.mktemp("intake")
        (scratch := folder / "scratch").mkdir()
        if as_folder:
            place = hand_in(folder / "download", download)
        else:
            place = folder / "download.zip"
            place.write_bytes(download if isinstance(download, bytes) else zipped(download))
        opened = uploads.Download(scratch)
        owners = Owners(opened, recordings, None)
        owners.sort(opened.list_files(place), in_archive=not as_folder)
        leftovers = Leftovers(unplaced=owners.unplaced)
        selection = Selection(recordings, opened, cache, leftovers)
        works = selection.choose(owners.files, assignment, lambda works: [0] * len(works))
        batch = SimpleNamespace(submissions=works, **dict(leftovers))
        assert {path.name for path in folder.iterdir()} == {"scratch", place.name}
        return batch

    return run


def chosen(batch):
    return {s.student: s.problem or Path(s.notebook).read_bytes() for s in batch.submissions}


@pytest.mark.parametrize("as_folder", [False, True])
@pytest.mark.parametrize(
    ("name", "student", "details"),
    [
        ("pupilone_101_5001_toy_2_3.ipynb", "101", {"lms": "canvas", "late": False, "order": 5001}),
        ("pupilone_LATE_101_5001_toy.ipynb", "101", {"name": "pupilone", "late": True}),
        ("van_der_pupil_101_5001_a_b.ipynb", "101", {"name": "van_der_pupil"}),
        ("学生2_101_5001_作业.ipynb", "101", {"name": "学生2"}),
        ("_101_5001_toy.ipynb", "101", {"name": ""}),
        ("anon_aB3xZ_5001_toy.ipynb", "anon_aB3xZ", {"one_off": True, "late": False}),
        ("LATE_anon_12345_5001_toy.ipynb", "anon_12345", {"late": True, "name": ""}),
        ("Élève Un_77_assignsubmission_file/toy.ipynb", "Élève Un_77", {"key": "77"}),
        ("Élève Un_77_assignsubmission_file_/a/toy.ipynb", "Élève Un_77", {"lms": "moodle"}),
        ("E\u0301le\u0300ve Un_77_assignsubmission_file_toy.ipynb", "Élève Un_77", {}),
        (
            "Week 1_pupil_1_attempt_2026-01-15-16-59-01_toy.ipynb",
            "pupil_1",
            {"lms": "blackboard", "handed_in": datetime(2026, 1, 15, 16, 59, 1)},
        ),
        ("นักเรียนหนึ่ง_501_9001_toy.ipynb", "501", {"lms": "canvas"}),
        ("छात्रदो_502_9002_toy.ipynb", "502", {"lms": "canvas"}),
        ("team_1_501_9001_toy.ipynb", "501", {"name": "team_1"}),
        ("team_2_LATE_503_9003_toy.ipynb", "503", {"name": "team_2", "late": True}),
        ("team_1_501_9001_01_backprop.ipynb", "501", {"name": "team_1"}),
        ("pupil_501_9001_20271234_toy.ipynb", "501", {"name": "pupil"}),
        ("pupil_7_9001_10_toy.ipynb", "7", {"name": "pupil"}),
        ("Default group_assignsubmission_file/toy.ipynb", "Default group", {"key": ""}),
        (
            "1001-77 - Élève Un - Nov 14, 2026 905 AM/toy.ipynb",
            "1001",
            {"lms": "brightspace", "name": "Élève Un", "handed_in": datetime(2026, 11, 14, 9, 5)},
        ),
        (
            "1001-77 - Team A - Élève Un - 14 novembre, 2026 2205 - toy.ipynb",
            "1001",
            {"name": "Team A - Élève Un", "handed_in": datetime(2026, 11, 14, 22, 5)},
        ),
        ("x[1] +/deep/toy.ipynb", "x[1] +", {"lms": ""}),
        ("pupil.ipynb", "pupil", {}),
    ],
)
def test_a_name_tells_whose_work_it_is(read, name, student, details, as_folder):
    (submission,) = read({name: WORK}, as_folder).submissions
    assert (submission.student, submission.assignment, submission.attempted) == (student, "toy", 3)
    assert submission.receipt.model_dump().items() >= details.items()


@pytest.mark.parametrize("download", [canvas_download, moodle_download])
def test_namesakes_stay_apart_however_they_pack_their_work(read, download):
    packs = [*PACKINGS.values(), *RUINOUS.values()]
    batch = read(
        download(Student(n, "Same Name", pack(WORK, BLANK)) for n, pack in enumerate(packs))
    )
    assert [s.attempted for s in batch.submissions] == [3] * len(PACKINGS) + [0] * len(RUINOUS)
    assert all(s.problem and s.assignment == "toy" for s in batch.submissions[len(PACKINGS) :])
    assert (len(batch.passed_over), len(batch.unused), batch.unplaced) == (1, 1, [])


@pytest.mark.parametrize("download", [canvas_download, moodle_download])
@pytest.mark.parametrize("as_folder", [False, True])
def test_a_download_is_found_inside_another_folder(read, download, as_folder):
    inner = download(
        [Student(1, "A One", {"t.ipynb": WORK}), Student(2, "B Two", {"t.ipynb": LESS})]
    )
    batch = read({"week 1/submissions.zip": inner, ".DS_Store": b""}, as_folder)
    assert list(chosen(batch).values()) == [WORK, LESS]


def test_a_zipped_folder_of_students(read):
    batch = read(
        {"class/a/toy.ipynb": WORK, "class/b.zip": zipped({"toy.ipynb": LESS}), "class/c/": b""}
    )
    assert chosen(batch) == {
        "a": WORK,
        "b": LESS,
        "c": "There is no assignment notebook: the folder is empty.",
    }


def test_students_own_file_names_are_not_taken_for_canvas(read):
    own = {"a/hw_1_2_final.ipynb": WORK, "b/hw_1_2_final.ipynb": LESS, "b/hw_2_2_old.ipynb": BLANK}
    assert chosen(read(own, as_folder=True)) == {"a": WORK, "b": LESS}
    loose = {"one_1_2026_final.ipynb": WORK, "two_1_2026_final.ipynb": LESS}
    assert list(chosen(read(loose)).values()) == [WORK, LESS]


def test_two_sections_in_one_folder_are_not_two_students(read):
    section = zipped({f"{name}/toy.ipynb": WORK for name in "abcde"})
    with pytest.raises(SeqbookError, match="monday would be one student"):
        read({"monday.zip": section, "tuesday.zip": section}, as_folder=True)


def test_blackboards_last_attempt_with_answers_counts(read):
    stem = "HW_1_s_7_attempt_2026-01-{}-10-00-00"
    files = {
        f"{stem.format(day)}_toy.ipynb": work for day, work in [(11, WORK), (12, LESS), (13, BLANK)]
    }
    batch = read(
        files | {f"{stem.format(12)}.txt": "Name: Élève Un (s_7)\r\nAssignment: HW_1".encode()}
    )
    assert chosen(batch) == {"s_7": LESS}
    assert (batch.submissions[0].receipt.name, len(batch.passed_over)) == ("Élève Un", 2)


def test_gradescopes_record_names_groups_and_keeps_shared_ids_apart(read):
    def entry(number, *people):
        listed = "".join(
            f"  - :name: {n}\n    :sid: {sid}\n    :email: {n}@x.org\n" for n, sid in people
        )
        created = "  :created_at: 2026-01-15 16:00:00.123456000 Z\n"
        return f"submission_{number}:\n  :submitters:\n{listed}{created}"

    record = entry(1, ("a", "007"), ("b", "")) + entry(2, ("c", "1")) + entry(3, ("d", "1"))
    files = {f"export/submission_{n}/toy.ipynb": w for n, w in [(1, WORK), (2, LESS), (3, BLANK)]}
    batch = read(files | {"export/submission_metadata.yml": f"---\n{record}".encode()})
    assert chosen(batch) == {"007": WORK, "b@x.org": WORK, "c@x.org": LESS, "d@x.org": BLANK}
    assert batch.submissions[0].receipt.handed_in == datetime(2026, 1, 15, 16, 0, 0, 123456, UTC)
    assert not batch.unplaced


def test_another_assignments_notebook_in_a_download_is_no_resubmission(read):
    students = [Student(n, f"S {n}", {"toy.ipynb": WORK}) for n in range(5)]
    students += [Student(5, "S 5", {"toy.ipynb": WORK, "old.ipynb": BACKPROP})]
    batch = read(canvas_download([*students, Student(6, "S 6", {"old.ipynb": BACKPROP})]))
    assert {s.assignment for s in batch.submissions} == {"toy"}
    assert chosen(batch)["50006"] == "old.ipynb is for 01_backprop, which is not being collected."
    assert len(batch.passed_over) == 1


def test_a_download_with_two_assignments_must_be_told_which(read):
    download = canvas_download([Student(0, "S", {"toy.ipynb": WORK, "old.ipynb": BACKPROP})])
    with pytest.raises(SeqbookError, match="answers to 01_backprop and toy"):
        read(download)
    assert [s.assignment for s in read(download, assignment="toy").submissions] == ["toy"]


def test_the_same_file_in_a_later_attempt_keeps_its_first_time(read):
    batch = read({f"HW_s_attempt_2026-01-{day}-10-00-00_toy.ipynb": WORK for day in (11, 14)})
    assert batch.submissions[0].receipt.handed_in == datetime(2026, 1, 11, 10)


def test_a_file_that_is_nobodys_is_listed(read):
    batch = read({"a_1_2_toy.ipynb": WORK, "stray.ipynb": WORK, "index.html": b""})
    assert sorted(line.partition(":")[0] for line in batch.unplaced) == [
        "index.html",
        "stray.ipynb",
    ]


def test_names_that_climb_out_are_never_paths(read):
    batch = read({"../../a/toy.ipynb": WORK, "/b/../../toy.ipynb": LESS, "c\\toy.ipynb": BLANK})
    assert chosen(batch) == {"a": WORK, "b": LESS, "c": BLANK}
    assert {Path(s.notebook).parent.name for s in batch.submissions} == {"scratch"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_name_without_the_utf8_flag(read, encoding):
    name = "Zoë".encode(encoding)
    archive = zipped({f"{'Q' * len(name)}/toy.ipynb": WORK, "b/toy.ipynb": WORK})
    assert "Zoë" in chosen(read(archive.replace(b"Q" * len(name) + b"/", name + b"/")))


def test_a_damaged_member_costs_only_its_student(read):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a/toy.ipynb", WORK.replace(b"toy", b"TOY", 1))
        archive.writestr("b/toy.ipynb", WORK)
    batch = read(packed.getvalue().replace(b"TOY", b"T0Y"))
    assert chosen(batch) == {"a": "toy.ipynb is damaged or has a password.", "b": WORK}


def test_a_students_link_to_a_file_elsewhere_is_not_followed(toy_course_template, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/toy.ipynb").symlink_to(toy_course_template / "source/toy/toy.ipynb")
    found = [
        upload for upload in uploads.Download(tmp_path).list_files(tmp_path) if upload.parts[-1]
    ]
    assert [(u.path, u.problem) for u in found] == [
        (None, "toy.ipynb is a link, which is not followed.")
    ]


def test_one_students_archive_past_a_limit_costs_only_them(read, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_NESTED_FILES", 5)
    monkeypatch.setattr(uploads.notebooks, "MOST_MEGABYTES", 1)
    deep = zipped({"toy.ipynb": WORK})
    for _ in range(3):
        deep = zipped({"inner.zip": deep})
    many = zipped({f"{n}.txt": b"" for n in range(6)})
    files = {"a/x.zip": deep, "b/x.zip": many, "c/toy.ipynb": b" " * 2_000_000, "d/toy.ipynb": WORK}
    found = chosen(read(files))
    assert ("inside 4 other" in found["a"], "more than 5 files" in found["b"]) == (True, True)
    assert ("over 1 MB" in found["c"], found["d"]) == (True, WORK)


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 1), ("MOST_GIGABYTES", 1e-6)])
def test_a_download_past_a_limit_is_refused_before_anything_is_unpacked(
    tmp_path, monkeypatch, limit, value
):
    monkeypatch.setattr(uploads, limit, value)
    (path := tmp_path / "class.zip").write_bytes(zipped({"a/t.ipynb": WORK, "b/t.ipynb": WORK}))
    with pytest.raises(SeqbookError, match="Grade them in parts"):
        uploads.Download(tmp_path).list_files(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_download_that_was_cut_short_is_refused(read):
    with pytest.raises(SeqbookError, match="fetch it again"):
        read(zipped({"a/toy.ipynb": json.dumps(toy()).encode()})[:-30])


@given(
    st.sets(st.text("./_a\0é", max_size=3) | st.text("aé", min_size=120, max_size=300), max_size=9)
)
def test_ids_can_name_folders_and_stay_different(names):
    ids = {usable_id(name) for name in names}
    assert len(ids) == len(names)
    assert all(i[0] != "." and not {"/", "\0"} & set(i) and len(i.encode()) < 256 for i in ids)
