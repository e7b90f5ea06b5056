import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from grader.assignments.assignment import assignments_in
from grader.records import Picture
from grader.reports.markdown import as_html, as_inert_markdown
from tools import ROOT

PIECES = [
    "<",
    ">",
    '"',
    "$",
    "$$",
    "`",
    "```",
    "~~~",
    "\n",
    "\n\n",
    " ",
    "\\",
    "{",
    "}",
    "[",
    "](",
    ")",
]
PIECES += [
    "<b>",
    "</b>",
    "<script>",
    "<img src=x onerror=go()>",
    "\\text{",
    "\\color{",
    "!",
    "a",
    "|",
]
PIECES += [
    "javascript:go()",
    "\\href{",
    "\\label{",
    "\ue0000\ue001",
    "]: ",
    "\\begin{align}",
    "\\end{align}",
]


def tags(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    "tex",
    [
        "$a_i * b_i$ and $c_i * d_i$",
        "是$a_i$的",
        "\\(a_i\\) and \\[ b_i \\]",
        "so $$\na_i\n- b\n$$ holds",
        "so\n\\begin{align}\na_i &= b \\\\\n- c &= d\n\\end{align}",
        "\\begin{eqnarray} a_i &=& b \\end{eqnarray}",
        "$$a_i = \\mbox{it} \\tag{1}$$",
        "\\\\(a_i\\\\)",
        "| x | $|a_i|$ |\n|---|---|",
        "$a_i<b$, $c>d$",
    ],
)
def test_mathematics_is_typeset_before_markdown_sees_it(tex):
    html = as_html(tex)
    assert "<msub>" in html
    assert not re.search(r"<em>|<li>|\$|\\", html)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`$a$` and $5\n\nor $6", "<code>$a$</code> and $5"),
        ("\\$1 and \\$2", "$1 and $2"),
        ("```\n$a$ <b>\n```", "$a$ &lt;b&gt;"),
        ("$\\unknown{a_i * b_i}$", "$\\unknown{a_i * b_i}$"),
        (
            "<s> the cat </s>, <unk>, x<b>y",
            "&lt;s&gt; the cat &lt;/s&gt;, &lt;unk&gt;, x&lt;b&gt;y",
        ),
        ("x<sub>1</sub><br>", "x<sub>1</sub><br>"),
        ("![](lost.png)", "not handed in: lost.png"),
    ],
)
def test_nothing_that_was_typed_is_lost(text, shown):
    assert shown in as_html(text)


def test_no_text_takes_a_place_that_is_the_pages():
    assert "999" in as_html(f"$a$ &#xE000;{'9' * 5000}&#xE001; \ue0000\ue001")
    assert 'id="score"' not in as_html("\\begin{multline}a\\label{score}\\end{multline}")
    picture = Picture("d", "image/png", b"x", frozenset(["p.png"]))
    assert as_html("![](p.png)" * 200, [picture]).count("<img") == 3


def test_two_pictures_of_one_name_stand_in_their_places_and_the_rest_follow():
    pictures = [Picture(n, "image/png", n.encode(), frozenset(["image.png"])) for n in "abc"]
    html = as_html(
        "One ![](attachment:image.png) two <img src='attachment:image.png'> end", pictures
    )
    assert re.findall(r"One|two|end|(?<=base64,)\w+", html) == [
        "One",
        "YQ",
        "two",
        "Yg",
        "end",
        "Yw",
    ]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_makes_anything_that_runs_or_loads(text):
    as_jupyter_shows_it = MarkdownIt().render(as_inert_markdown(text))
    for tag, attributes in tags(as_html(text)) + tags(as_jupyter_shows_it):
        assert tag not in ("script", "img", "a")
        assert not [name for name in attributes if re.match("on|href|src", name)]


def test_all_the_mathematics_of_our_assignments_is_typeset():
    for assignment in assignments_in(ROOT / "solutions").values():
        for cell in assignment.source.cells:
            assert cell.cell_type == "code" or "Not typeset" not in as_html(cell.source)
