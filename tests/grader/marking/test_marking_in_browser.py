"""The marking page, the feedback and the report in a real browser with no network."""

import base64
import http.client
import io
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browsing import PHONE, SIDEWAYS, phone
from tests.classroom import (
    FINAL,
    SLIP,
    blank,
    cell,
    code,
    exported,
    feedback,
    grades,
    seqbook,
    text,
    toy,
    with_cells,
)
from tests.grader.marking.serving import ITEMS, marking, with_rubric
from tools.damage import as_bytes
from tools.lms_downloads import Student, moodle_download

pytestmark = pytest.mark.browser

IMAGE = "<img src=x onerror=alert(1)>"
SCRIPTS = f"""<script>alert(2)</script>

{IMAGE}\r[link](javascript:alert(3)) $\\text{{{IMAGE}}}$ ![](/seen.png)

~~~$\\text{{" onmouseover="alert(4)}}$
{IMAGE}"""
# The key for each answer in turn, and what it gives.
STROKES = [("f", 3), ("1", 1), ("Shift+Digit2", 2), ("0", 0), ("3", 1)]


@pytest.fixture
def tab(browser):
    """Opens a page as another marker would, and fails at the end if a script raised or ran."""
    pages, problems = [], []

    def open_(address, marker, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("dialog", lambda d: (d.type == "alert" and problems.append(d.message), d.accept()))
        page.on("request", lambda r: re.search(r"/api/|token=", r.url) or problems.append(r.url))
        page.goto(address)
        page.get_by_label("Who is marking?").fill(marker)
        page.keyboard.press("Enter")
        shown(page)
        return page

    yield open_
    for page in pages:
        page.close()
    assert problems == []


def shown(page, other_than=""):
    """The id of the answer, once there is one."""
    answer = page.locator("#answer")
    expect(answer).to_have_attribute("data-group", re.compile(rf"^(?!{other_than}$)\w+$"))
    return answer.get_attribute("data-group")


def saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


def picture():
    Image.new("RGB", (900, 60), "teal").save(content := io.BytesIO(), "png")
    return base64.b64encode(content.getvalue()).decode()


def test_two_markers_mark_30_answers_by_keyboard_and_a_killed_server_loses_nothing(
    course, grade, tab
):
    with_rubric(course)
    grade({f"s{n:02}/toy.ipynb": toy(why=f"Answer of {n:02}.") for n in range(30)})
    given = {}

    def mark_one(page, marker, is_saved=True):
        group = shown(page)
        student = "s" + re.search(r"Answer of (\d+)", page.inner_text("#answer"))[1]
        assert student not in given
        key, points = STROKES[len(given) % len(STROKES)]
        given[student] = (str(7 + points), f"why: {marker}")
        page.keyboard.press(key)
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).not_to_have_attribute("data-group", group)
        if is_saved:
            saved(page)

    def in_export():
        rows, _ = exported(course, "csv", exit_code=int(len(given) < 30))
        return {row["student"]: (row["score"], row["marked_by"]) for row in rows if row["score"]}

    with marking(course) as (server, address):
        pages = {name: tab(address, name) for name in ("Ann", "Bo")}
        assert not re.search(r"\bs\d\d\b", pages["Ann"].content())
        for _ in range(8):
            for marker, page in pages.items():
                mark_one(page, marker)
        server.kill()
        server.wait()
    in_table = {student: row["score"] for student, row in grades(course).items() if row["score"]}
    assert in_table == {student: score for student, (score, _) in given.items()}
    assert all(f"{score} / 10" in feedback(course, s) for s, (score, _) in given.items())
    assert in_export() == given
    mark_one(pages["Ann"], "Ann", is_saved=False)
    expect(pages["Ann"].locator("#status")).to_have_text("Not saved")
    expect(pages["Ann"].locator("#alerts")).to_contain_text("Not saved: 1 change")
    with marking(course, re.search(r":(\d+)/", address)[1]):
        saved(pages["Ann"])
        expect(pages["Bo"].locator("#progress")).to_have_text("17 of 30 marked")
        while len(given) < 30:
            marker = ("Ann", "Bo")[len(given) % 2]
            if "another window" in pages[marker].inner_text("#answer"):
                marker = ("Bo", "Ann")[len(given) % 2]
            mark_one(pages[marker], marker)
        expect(pages["Bo"].locator("#progress")).to_have_text("30 of 30 marked")
    assert in_export() == given


def test_typed_marks_comments_and_the_rubric(course, grade, tab):
    with_rubric(course)
    grade({f"{name}/toy.ipynb": toy(why=f"Answer of {name}.") for name in "ab"})
    with marking(course) as (_, address):
        page = tab(address, "Ann")
        first, student = shown(page), re.search(r"Answer of (\w)", page.inner_text("#answer"))[1]
        for typed, refusal in (("1/3", "not a number"), ("15", "not between 0 and 3")):
            page.keyboard.type(f"s{typed}\n")
            expect(page.locator("#alerts")).to_contain_text(refusal)
            expect(page.locator("#status")).to_have_text("Not saved")
        assert grades(course)[student]["score"] == ""
        page.keyboard.type("s0,5\n")
        saved(page)
        page.keyboard.type("cSay why f and 1 are not keys here")
        page.reload()
        expect(page.locator("#comment")).to_have_value("Say why f and 1 are not keys here")
        saved(page)
        assert grades(course)[student]["score"] == "7.5"
        assert "are not keys here" in feedback(course, student)
        page.keyboard.press("Enter")
        shown(page, first)
        for typed in ("cwhy", "\n1aToo long."):
            page.keyboard.type(typed)
            page.keyboard.press("Tab")
        page.keyboard.type("-0,25\n")
        expect(page.locator("#items")).to_contain_text("Too long.")
        expect(page.locator("#item")).to_be_hidden()
        page.keyboard.press("4")
        expect(page.locator("#score")).to_have_value("0.75")
        expect(page.locator("#comment")).to_have_value("Say why f and 1 are not keys here")
        page.get_by_label("Edit item 1").click()
        page.get_by_label("Points, below 0").fill("2")
        page.keyboard.press("Enter")
        expect(page.locator("#score")).to_have_value("1.75")
        expect(page.locator("#item")).to_be_hidden()
        page.keyboard.press("u")
        expect(page.locator("#score")).to_have_value("0.75")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#score")).to_have_value("0.5")
        page.keyboard.press("n")
        expect(page.locator("#about")).to_have_text(student)


def test_two_who_type_into_one_answer_overwrite_nothing(course, grade, tab):
    grade({f"{name}/toy.ipynb": toy(why="The same.") for name in "ab"} | {"c/toy.ipynb": toy()})
    with marking(course) as (_, address):
        ann, bo = tab(address, "Ann"), tab(address, "Bo")
        bo.keyboard.press("k")
        expect(bo.locator("#about")).to_contain_text("Ann has this answer open too")
        bo.keyboard.type("s1")
        ann.keyboard.type("fcAnn says")
        expect(bo.locator("#by")).to_have_text("Marked by Ann")
        bo.keyboard.press("Enter")
        expect(bo.locator("#alerts")).to_contain_text("Ann has changed this mark")
        expect(bo.locator("#comment")).to_have_value("Ann says")
        bo.locator("#comment").fill("Bo says")
        expect(ann.locator("#comments")).to_contain_text("Bo says")
        ann.keyboard.type(" more")
        expect(ann.locator("#alerts")).to_contain_text("Your comment was: Ann says more")
        ann.keyboard.type(" still")
        expect(ann.locator("#alerts")).to_contain_text("Your comment was: Ann says more still")
        assert (grades(course)["a"]["score"], "Bo says" in feedback(course, "a")) == ("10", True)
        bo.get_by_label("Group answers").click()
        expect(bo.locator("#about")).to_contain_text("1 of 2 alike")


def test_an_answer_shows_as_its_student_saw_it_and_nothing_in_it_runs(course, grade, tab, browser):
    with_rubric(course)
    answer = f"As $a_i * b_i$ and $c * d$ show:\n\n![](attachment:image.png)\n\n$${'x + ' * 40}y$$"
    notebook = toy(why=f"{answer}\n\n{SCRIPTS}", totals=f"def totals(n):\n    1 + {SCRIPTS!r}")
    cell(notebook, "why")["attachments"] = {"image.png": {"image/png": picture()}}
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(5)"/>'
    plot = code("plot()") | {"outputs": [{"data": {"image/svg+xml": svg, "text/html": SCRIPTS}}]}
    notebook = with_cells(notebook, first=[text(SCRIPTS)], last=[plot])
    grade(moodle_download([Student(0, f'">{IMAGE}', {"toy.ipynb": as_bytes(notebook)})]))
    widths = "pictures => pictures.map(picture => picture.naturalWidth)"
    with marking(course) as (_, address):
        page = tab(address, IMAGE, **PHONE)
        expect(page.locator("#answer .written")).to_contain_text("<script>alert(2)</script>")
        assert page.locator("#answer math msub").count() == 2
        assert page.locator("#answer em, #answer a, #answer [onmouseover]").count() == 0
        assert page.locator("#answer img").evaluate_all(widths) == [900, 9]
        page.keyboard.type(f"1nc{IMAGE}")
        page.keyboard.press("Escape")
        saved(page)
        expect(page.locator("#about")).to_contain_text(IMAGE)
        assert page.evaluate(SIDEWAYS) == 0
        page.keyboard.press("b")
        expect(page.locator("#notebook")).to_contain_text("Return the running totals")
        page.keyboard.press("Escape")
        page.get_by_label("Question").select_option(label="toy: totals (1 failed)")
        expect(page.locator("#answer")).to_contain_text("alert(2)")
    seqbook("grade", "--course", course)
    with phone(browser) as page:
        page.goto((course / "report.html").as_uri())
        assert page.evaluate(SIDEWAYS) == 0
        page.locator(".sortable").get_by_role("link").click()
        for words in ("why the length", ITEMS[0], "Probe: three numbers", f"writes {IMAGE}"):
            expect(page.locator("body")).to_contain_text(words, use_inner_text=True)
        assert page.locator(".written math msub").count() == 2
        assert page.locator("img").evaluate_all(widths) == [900, 9]
        assert page.evaluate(SIDEWAYS) == 0


def test_the_report_sorts_and_shows_the_term_on_a_phone(course, grade, browser):
    files = {"a/toy.ipynb": SLIP, "b/toy.ipynb": FINAL, "c/toy.ipynb": blank(), "d/toy.ipynb": b""}
    other = (course / "release/01_backprop/01_backprop.ipynb").read_bytes()
    grade(files)
    grade({"b/01_backprop.ipynb": other})
    with phone(browser) as page:
        page.goto((course / "report.html").as_uri())
        assert page.evaluate(SIDEWAYS) == 0
        expect(page.locator("body")).to_contain_text("Did not hand in 01_backprop")
        for table, heading in ((".sortable.term", "toy"), (".sortable:not(.term)", "Score")):
            for order in ("cabd", "bacd"):
                page.locator(table).first.get_by_role("button", name=heading).click()
                names = page.locator(table).first.locator("td:first-child").all_inner_texts()
                assert "".join(names) == order


@pytest.mark.parametrize("strips", [True, False])
def test_it_works_behind_a_proxy_with_a_prefix(course, grade, tab, strips):
    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith("/nlp/marking"):
                return self.send_error(404)
            path = "/" + self.path.removeprefix("/nlp/marking").lstrip("/") if strips else self.path
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            onward = http.client.HTTPConnection(re.search(r"//([^/]+)", address)[1])
            onward.request(self.command, path, body, dict(self.headers))
            with onward.getresponse() as reply:
                self.send_response_only(reply.status)
                for header in reply.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.read())
            return onward.close()

        do_GET = do_POST = forward

    grade({"a/toy.ipynb": toy()})
    with marking(course) as (_, address), ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        token = address.rpartition("?")[2]
        page = tab(f"http://127.0.0.1:{proxy.server_port}/nlp/marking?{token}", "Ann")
        page.keyboard.press("f")
        expect(page.locator("#score")).to_have_value("3")
        page.goto("about:blank")
        proxy.shutdown()
    assert grades(course)["a"]["score"] == "10"
