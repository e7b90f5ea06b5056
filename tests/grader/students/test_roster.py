"""The class list as it is really saved."""

import openpyxl
import pytest

from grader.lms import read_roster
from grader.records import Receipt
from grader.students.tables import read_table
from seqbook.errors import SeqbookError
from tests.classroom import grades, seqbook, toy
from tools.lms_downloads import zipped


def roster_of(tmp_path, content):
    path = tmp_path / "roster.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_roster(read_table(path), [])


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Élève Un\n8,Pupil Two\n",
        "\ufeffStudent ID;Full Name;\r\n007;Élève Un;\r\n;;\r\n\r\n8;Pupil Two;\r\n",
        "Class list, spring\n\nSURNAME\tFirst name\tID number\nUn\tÉlève\t007\nTwo\tPupil\t8",
        'sep=,\n"Name", "student_id"\n"Élève Un", "007"\n Pupil Two ,8\n',
        "Name,SID\nÉlève Un,007\nPupil Two,8\nName,SID\nPupil Two,8\n",
        "Matrikelnummer;Name;Vorname\n007;Un;Élève\n8;Two;Pupil",
        "學號,姓名,Email\n007,Élève Un,a@example.org\n8,Pupil Two,b@example.org\n合計,2人,",
        "序號,學號 (Student ID),姓名Name\n1,００７,Élève Un\n2,8,Pupil Two",
        "NetID,Name\n007,Élève Un\n8,Pupil Two\nTotal,2",
        "Student #,Last name,First name\n007,Un,Élève\n8.0,Two,Pupil\nTotal: 2 students",
        "Matrícula|Apellidos|Nombre\n007|Un|Élève\n8|Two|Pupil",
        "OrgDefinedId,Last Name,First Name,End-of-Line Indicator\n#007,Un,Élève,#\n#8,Two,Pupil,#",
        'id,name,notes\n007,Élève Un,"two\nlines; one, cell"\n8,"Pupil Two" ,\n',
        "username,name,email,year,group,programme\n007,Élève Un,,3,2,CS\n8,Pupil Two,,3,2,CS",
        "Student,ID,SIS User ID,Section\n Points Possible\nÉlève Un,51,007,A\nPupil Two,52,8,A",
    ],
)
def test_a_roster_as_spreadsheets_save_it(tmp_path, text):
    members = roster_of(tmp_path, text).students
    assert [(m.id, m.name) for m in members] == [("007", "Élève Un"), ("8", "Pupil Two")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("007,Élève Un\n", "no header"),
        ("", "no header"),
        ("id,name\n", "lists no students"),
        ("id,name\n1,Un, Élève\n2,B\n3,C", "line 2, has more cells"),
        ("id,name\n1,A\n1,B", "lines 2 and 3"),
        ('id,name\n1,"A One\n2,B Two\n3,C', "line 2: a quotation mark is not closed"),
        ('id,name,notes\n1,A,"new\n2,B,\n3,C,"old"\n4,D,', "line 2: a quotation mark"),
        ('id,name\n1,A\n2,"B', "line 3: a quotation mark"),
        ("Full name,Identifier,Status\nA,Participant 1,No submission", "as it was downloaded"),
        ("id,name\n1.23457E+11,A", "has rounded the id"),
        ("Kode,Name,Email\n1001,A,a@x.org\n1002,B,b@x.org", 'columns "id=Kode"'),
        ("id,Jina\n1,Élève Un\n2,Pupil Two", 'columns "name=Jina"'),
        ("id,Vorname,Zuname\n1,Élève,Un\n2,Pupil,Two", 'columns "last=Zuname"'),
        ("id,name\n1,Élève".encode("utf-16"), "CSV UTF-8"),
        ("id,name\n1,Élève".encode("cp1252"), "CSV UTF-8"),
        (zipped({"xl/workbook.xml": b"\xff" * 99}), "CSV UTF-8"),
    ],
)
def test_a_roster_that_cannot_be_used_says_why(tmp_path, content, words):
    with pytest.raises(SeqbookError, match=words):
        roster_of(tmp_path, content)


def test_a_wide_roster_with_lettered_ids_is_not_taken_for_a_worksheet(tmp_path):
    roster = roster_of(tmp_path, "Login,Name,Course,Year,Term,Tutor\ns1,A,CS,2,1,T\ns2,B,CS,3,1,T")
    assert ([m.id for m in roster.students], roster.one_off) == (["s1", "s2"], False)


def test_a_canvas_id_is_not_taken_for_someone_elses_student_number(tmp_path):
    roster = roster_of(tmp_path, "id,name\n101,Pupil Two\n7,Élève de Un\n")
    (found,) = roster.find(
        "101", Receipt(lms="canvas", key="101", private_key=True, name="deunélève")
    )
    assert found.id == "7"


def test_a_namesake_with_other_ids_is_someone_else(tmp_path):
    receipt = Receipt(lms="gradescope", key="s9", name="Same Name", email="s9@example.org")
    assert roster_of(tmp_path, "id,name\ns1,Same Name").find("s9", receipt) == []
    assert len(roster_of(tmp_path, "name\nSame Name").find("s9", receipt)) == 1


def test_a_roster_of_participants_is_not_taken_for_a_worksheet(tmp_path):
    rows = "".join(f"student{n},Pupil {n},s{n}@example.org,3,2,CS\n" for n in range(1, 5))
    roster = roster_of(tmp_path, f"username,name,email,year,group,programme\n{rows}")
    assert [student.id for student in roster.students] == [f"student{n}" for n in range(1, 5)]


def test_someone_called_sum_is_no_total(tmp_path):
    assert len(roster_of(tmp_path, "name,id\nA,1001\nSum,1002").students) == 2


def test_an_id_that_has_lost_its_zeros_is_found(tmp_path):
    assert [each.name for each in roster_of(tmp_path, "id,name\n7,A").find("007", Receipt())] == [
        "A"
    ]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "0000"
    book.save(path)
    return path


def test_a_workbook_with_the_instructors_own_headers(course, grade, tmp_path):
    rows = [["Spring"], [], ["Kode", "Jina"], [7, "Élève Un"], [1002.0, "Pupil Two"], ["Total", 2]]
    options = "--roster", workbook(tmp_path / "class.xlsx", rows)
    assert "no header" in grade({"0007/toy.ipynb": toy()}, *options, exit_code=2)
    assert "no table has" in grade({}, *options, "--columns", "id=Code", exit_code=2)
    output = grade({"0007/toy.ipynb": toy()}, *options, "--columns", "id=kode, name=Jina")
    assert 'Read class.xlsx: id from "Kode", name from "Jina".' in output
    assert seqbook("grade", "--course", course).exit_code == 0  # the names are kept
    assert [(r["roster_id"], r["name"], r["status"]) for r in grades(course).values()] == [
        ("0007", "Élève Un", "needs-marking"),
        ("1002", "Pupil Two", "missing"),
    ]


def test_a_workbook_with_two_lists_is_not_half_read(tmp_path):
    with pytest.raises(SeqbookError, match="several sheets"):
        read_table(workbook(tmp_path / "class.xlsx", [["id"], [1]], [["id"], [2]]))
