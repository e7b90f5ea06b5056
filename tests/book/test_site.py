"""The sources of the site's own parts: glossary, plan, map, figures and publishing."""

import re
import shlex
import tomllib

import pytest
import torch
import yaml
from opencc import OpenCC

from seqbook.dates import CHARACTERS
from seqbook.experiments import alignments
from seqbook.seq2seq.model import EncoderDecoder
from seqbook.seq2seq.vocabulary import BOS
from tools import BOOK, ROOT
from tools.chapters import chapter_sources
from tools.figures import diagrams
from tools.interactive import FIGURES, render
from tools.plan import hours_of
from tools.site.equations import side_by_side
from tools.translations.building import OPTIONS

CHAPTERS = {int(source.stem[:2]): source.stem for source in chapter_sources()}


def table_rows(page, start):
    lines = (BOOK / page).read_text("utf-8").splitlines()
    return [line.strip("| ").split(" | ") for line in lines if re.match(start, line)]


def test_the_glossary_is_in_order_and_covers_every_chapter():
    rows = table_rows("glossary.md", r"\| \*\*")
    terms = [re.sub(r"\W", "", row[0].split(" (")[0].lower()) for row in rows]
    assert terms == sorted(set(terms))
    assert all(len(row) == 5 and all(row) for row in rows)
    places = {row[2] for row in rows} - {"[appendix](fast_training.ipynb)"}
    assert places == {f"[{n}]({name}.ipynb)" for n, name in CHAPTERS.items()}
    assert "model-written" in (BOOK / "glossary.md").read_text("utf-8")


def test_each_chinese_column_keeps_to_its_script():
    to_taiwan, to_simplified = OpenCC("s2tw").convert, OpenCC("t2s").convert
    *_, taiwan, mainland = zip(*table_rows("glossary.md", r"\| \*\*"), strict=True)
    # OpenCC turns every 分布 into 分佈, but Taiwan uses both.
    assert [t for t in taiwan if to_taiwan(t) != t.replace("分布", "分佈")] == []
    assert [term for term in mainland if to_simplified(term) != term] == []


def test_the_longer_plan_has_each_chapter_and_its_assignment_in_order():
    weeks = table_rows("index.md", r"\| \d")[:18]
    assert [int(week[0]) for week in weeks] == list(range(1, 19))
    assert re.findall(r"\((\d\d_\w+)\.ipynb", "".join(week[1] for week in weeks)) == [
        *CHAPTERS.values()
    ]
    for name in CHAPTERS.values():
        (week,) = (week for week in weeks if f"({name}.ipynb)" in week[1])
        assert f"(../exercises/{name}/{name}.ipynb)" in week[-2]


def test_the_plans_hours_are_within_an_hour_of_what_its_rule_gives():
    weeks = table_rows("index.md", r"\| \d")
    assert len(weeks) == 18 + 14
    for week in weeks:
        assert abs(int(week[-1]) - hours_of(" ".join(week))) <= 1, "run: python -m tools.plan"


def test_the_map_shows_every_chapter():
    ((name, diagram),) = diagrams(BOOK / "figures/index.py")
    labels = "\n".join(text.get_text() for text in diagram.axes.texts)
    assert {int(number) for number in re.findall(r"(\d+)\. ", labels)} == CHAPTERS.keys()
    stored = (BOOK / f"figures/{name}.svg").read_text("utf-8")
    assert all(label in stored for label in labels.splitlines()), (
        "run: python -m tools.figures index"
    )
    assert f"(figures/{name}.svg)" in (BOOK / "index.md").read_text("utf-8")


@pytest.mark.parametrize("name", FIGURES)
def test_an_interactive_figure_is_current_self_contained_and_introduced(name):
    page = (BOOK / "interactive" / f"{name}.html").read_text("utf-8")
    assert page == render(name), "run: python -m tools.interactive"
    assert not re.search(r"\b(src|href)=|fetch\(|innerHTML", page)
    assert any(f"](interactive/{name}.html)" in s.read_text("utf-8") for s in chapter_sources())


@pytest.mark.parametrize(
    ("tex", "count"),
    [
        (r"a = \left\{ b \right\}, \qquad c = \frac{d}{e} \qquad \text{(f)}", 3),
        (r"\begin{aligned} a &= b \qquad c \end{aligned}", 1),
        (r"\left( a \qquad b \right) + {c \qquad d}", 1),
        (r"a \qquad b \\ c", 1),
        (r"a \leftarrow b \qquad c", 2),
    ],
)
def test_equations_are_parted_only_outside_every_group(tex, count):
    pieces = side_by_side(tex)
    assert len(pieces) == count and r"\qquad".join(pieces) == tex


def test_forced_attention_gives_the_output_layer_one_memory_vector():
    torch.manual_seed(0)
    model = EncoderDecoder(alignments.DESIGN, len(CHARACTERS), len(CHARACTERS))
    model.output.weight.data *= 30  # or every token is about as likely as any other
    watched = alignments.watch(model, "7.9.2010")
    state = model.encode(torch.tensor([CHARACTERS.encode("7.9.2010")]))
    h, _ = model.decoder(model.target_embedding(torch.tensor([[BOS]])), state.layers)
    seen = torch.cat([h.expand_as(state.memory), state.memory], dim=-1)[0]  # [S, 2H]
    best = model.output(model.mix(seen)).softmax(dim=-1).max(dim=-1)
    assert watched["forced_tokens"][0] == CHARACTERS.decode(best.indices.tolist())
    assert watched["forced_probabilities"][0] == pytest.approx(best.values.tolist(), abs=1e-3)


def test_the_workflow_renders_as_make_does_with_only_the_books_packages():
    workflow = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())
    install, build = (step["run"] for step in workflow["jobs"]["build"]["steps"] if "run" in step)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    packages = [re.match(r"[\w-]+", requirement)[0] for requirement in extras["book"]]
    packages += ["opencc", "polib", "pydantic"]  # test_rendering_editions.py has no others
    assert shlex.split(install)[4:] == ["-c", "constraints.txt", *packages]
    makefile = (ROOT / "Makefile").read_text()
    assert f"$(BIN)/{build}\n" in makefile
    assert f"$(BIN)/jupyter-book build . {' '.join(OPTIONS)}\n" in makefile
