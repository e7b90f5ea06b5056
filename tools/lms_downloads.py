"""Packs notebooks as each LMS's bulk download does, and writes the LMS's own class lists."""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass

from grader.students.tables import as_csv


@dataclass(frozen=True)
class Student:
    number: int
    name: str
    # By file name. Someone who has handed in nothing has none.
    files: dict[str, bytes]
    late: bool = False

    @property
    def canvas_id(self) -> str:
        return str(50_000 + self.number)

    @property
    def participant(self) -> str:
        return str(9_000 + self.number)

    @property
    def email(self) -> str:
        return f"s{self.number:04}@example.org"


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def canvas_download(students: Iterable[Student]) -> bytes:
    files = {}
    for student in students:
        name = re.sub(r"\W", "", "".join(student.name.lower().split()[::-1]))
        for place, (filename, content) in enumerate(student.files.items()):
            upload = 7_000_000 + 10 * student.number + place
            files[f"{name}{'_LATE' * student.late}_{student.canvas_id}_{upload}_{filename}"] = (
                content
            )
    return zipped(files)


def canvas_gradebook(students: Iterable[Student], title: str, points: float) -> str:
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (71)"]
    rows = [[*header, f"{title} (72)", "Current Score"]]
    rows.append(["    Points Possible", "", "", "", "", "5.00", f"{points:.2f}", "(read only)"])
    for student in students:
        name, ids = ", ".join(student.name.split()[::-1]), [f"s{student.number:04}", student.email]
        rows.append([name, student.canvas_id, *ids, "A", "4.00", "", "80.00"])
    return as_csv([*rows, ["Student, Test", "1", "", "0f3a", "A", "", "", ""]])


def moodle_download(students: Iterable[Student]) -> bytes:
    return zipped(
        {
            f"{student.name}_{student.participant}_assignsubmission_file/{filename}": content
            for student in students
            for filename, content in student.files.items()
        }
    )


def moodle_worksheet(students: Iterable[Student], points: float = 100) -> str:
    """Those who are late handed in a day and an hour after 17:00 on 15 January 2026."""
    header = ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"]
    header += ["Grade can be changed", "Last modified (submission)", "Last modified (grade)"]
    rows = [[*header, "Feedback comments"]]
    for student in students:
        time = ["Thursday, 15 January 2026, 4:10 PM", "Friday, 16 January 2026, 6:00 PM"]
        status = "Submitted for grading" if student.files else "No submission"
        rows.append([f"Participant {student.participant}", student.name, student.email, status])
        rows[-1] += [
            "",
            f"{points:.2f}",
            "Yes",
            time[student.late] if student.files else "-",
            "-",
            "",
        ]
    return "\ufeff" + as_csv(rows)
