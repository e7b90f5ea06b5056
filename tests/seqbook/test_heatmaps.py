import io

import pytest
import torch
from matplotlib.figure import Figure

from seqbook import heatmaps
from seqbook.heatmaps import draw_alignment

pytestmark = pytest.mark.filterwarnings("error:Glyph .* missing from")


def picture(source, target):
    figure = Figure(figsize=(3, 3), layout="constrained")
    draw_alignment(figure.subplots(), source, target, torch.zeros(len(target), len(source)))
    pixels = io.BytesIO()
    figure.savefig(pixels, format="raw")
    return pixels.getvalue()


def test_a_missing_glyph_fails_these_tests(monkeypatch):
    monkeypatch.setattr(heatmaps, "_cjk_family", lambda: "DejaVu Serif")
    with pytest.raises(UserWarning, match="missing from"):
        picture(["们"], ["we"])


@pytest.mark.parametrize(
    ("one", "another"),
    ["们这", "們這", "ひら", "カタ", "働込", "。？"],
    ids=["simplified", "traditional", "hiragana", "katakana", "kanji", "punctuation"],
)
def test_different_characters_draw_differently_on_both_axes(one, another):
    same = picture([one, "<eos>"], [one, "été"])
    assert same == picture([one, "<eos>"], [one, "été"])
    assert same != picture([another, "<eos>"], [one, "été"])
    assert same != picture([one, "<eos>"], [another, "été"])


def test_latin_labels_fetch_no_font(monkeypatch):
    monkeypatch.setattr(heatmaps, "_cjk_family", lambda: pytest.fail("the font was fetched"))
    picture(["ça", " ", "Straße"], ["cœur", "<eos>"])


def test_dollars_are_not_mathematics():
    assert picture(["$x$", "$_$"], ["$^$"]) != picture(["$ x$", "$_$"], ["$^$"])


def test_a_row_is_a_target_token():
    ax, weights = Figure().subplots(), torch.rand(2, 3, requires_grad=True)
    image = draw_alignment(ax, ["a", " ", "c"], ["x", "y"], weights)
    assert image.get_array().tolist() == weights.tolist()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "␣", "c"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x", "y"]
    with pytest.raises(ValueError, match=r"\[T, S\] = \[2, 3\]"):
        draw_alignment(ax, ["a", " ", "c"], ["x", "y"], weights.T)
