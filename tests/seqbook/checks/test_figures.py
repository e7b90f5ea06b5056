"""Two figures are the same if they show the same data and labels, whatever drew them."""

import json
import warnings
from functools import cache

import pytest

from seqbook.checks.compare import Comparison
from seqbook.checks.evidence import expected_and_got
from seqbook.checks.figures import drawings
from seqbook.checks.values import decode, encode

SETUP = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, seaborn as sns
r = np.random.default_rng(0)
t = pd.DataFrame({
    "g": list("cab") * 8, "h": list("uv") * 12, "year": [2007, 2008, 2009, 2010] * 6,
    "x": r.normal(size=24), "y": r.uniform(1, 9, 24),
    "day": pd.date_range("2025-01-01", periods=24, freq="11D"),
})
m = t.pivot_table("y", "g", "h")
years = t.groupby("year").y.sum()
months = t.set_index("day").y.resample("ME").sum()
groups = [t.y[t.g == g] for g in "abc"]
"""
GROUPED = "m.plot.bar()"
STACKED = "m.plot.bar(stacked=True)"
BOXES = "plt.boxplot(groups, tick_labels=list('abc'))"
TWO = "_, (a, b) = plt.subplots(1, 2); a.hist(t.x); b.plot(t.y); a.set_title('X')"
SINE = "x = np.linspace(0, 6, 100); plt.plot(x, np.sin(x))"
BY_HUE = "for h, g in t.groupby('h'): plt.scatter(g.x, g.y, label=h)\nplt.legend()"
LINES = "plt.plot(m.u, label='u'); plt.plot(m.v, label='v'); plt.legend()"
SORTED = "m.u.sort_values().plot.bar()"


@cache
def drawn(code):
    namespace = {}
    with drawings.on_a_blank_page(), warnings.catch_warnings(action="ignore"):
        exec(SETUP + code, namespace)
        return decode(json.loads(json.dumps(encode(drawings.figures_for("", [])[0][0]))))


def fault(expected, got, ignore=("axis labels",), require=()):
    found = Comparison(1e-4, 1e-12, ignore, require).difference("f", drawn(expected), drawn(got))
    return expected_and_got(found).render() if found else ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (GROUPED, "sns.barplot(t, x='g', y='y', hue='h', errorbar=None)"),
        (
            GROUPED,
            "for n, h in enumerate('uv'): plt.bar(np.arange(3) + 0.3 * n, m[h], 0.3, label=h)\n"
            "plt.xticks(np.arange(3) + 0.15, m.index); plt.legend()",
        ),
        (STACKED, "plt.bar(m.index, m.u); plt.bar(m.index, m.v, bottom=m.u); plt.legend('uv')"),
        ("plt.bar(years.index, years)", "years.plot.bar()"),
        ("plt.bar(years.index, years)", "plt.bar(years.index.astype(str), years)"),
        ("t.g.value_counts().plot.barh()", "sns.countplot(t, y='g')"),
        ("plt.hist(t.y, bins=5)", "sns.histplot(t, x='y', bins=5)"),
        ("plt.hist(t.y, bins=5)", "plt.hist(t.y, bins=5); plt.xticks(range(1, 10))"),
        ("years.plot()", "plt.plot(years.values); plt.xticks(range(4), years.index)"),
        ("years.plot()", "plt.plot(pd.to_datetime(years.index.astype(str)), years)"),
        ("plt.scatter(t.x, t.y)", "plt.scatter(t.x, t.y); plt.scatter(t.x, t.y)"),
        ("plt.boxplot(t.y)", "t.y.plot.box()"),
        (BOXES, "sns.boxplot(t, x='g', y='y')"),
        (BOXES, "t.pivot(columns='g', values='y').plot.box()"),
        ("m.u.plot.pie()", "plt.pie(m.u[::-1], autopct='%d'); plt.legend(m.index[::-1])"),
        ("plt.imshow(m); plt.colorbar()", "sns.heatmap(m, annot=True)"),
        ("months.plot()", "plt.plot(months.index, months.values)"),
        ("months.plot()", "t.groupby(t.day.dt.to_period('M')).y.sum().plot()"),
        ("t.plot('day', 'y')", "sns.lineplot(t, x='day', y='y')"),
        (SINE, "x = np.linspace(0, 6, 500); plt.plot(x, np.sin(x), 'r--')"),
        (BY_HUE, "sns.scatterplot(t, x='x', y='y', hue='h', style='h')"),
        (BY_HUE, "sns.relplot(t, x='x', y='y', hue='h')"),
        (
            BY_HUE,
            "for p in t.itertuples(): plt.plot(p.x, p.y, 'ob' if p.h == 'u' else 'or')\n"
            "plt.legend('uv')",
        ),
        (LINES, "m.plot(style=['k-', 'k:'])"),
        (LINES, "sns.lineplot(m)"),
        (
            "plt.scatter(t.x, t.y); plt.plot(t.x, np.polyval(np.polyfit(t.x, t.y, 1), t.x))",
            "sns.regplot(t, x='x', y='y', ci=None)",
        ),
        ("plt.scatter(t.x, t.y, c=t.x)", "t.plot.scatter('x', 'y', c='x', cmap='jet')"),
        ("plt.semilogy(t.y)", "t.y.plot(logy=True)"),
        (TWO, "plt.subplot(212); plt.plot(t.y); plt.subplot(211); t.x.hist(); plt.title('x')"),
        ("plt.plot(m.u); plt.twinx().plot(m.v)", "m.plot(secondary_y='v', legend=False)"),
    ],
)
def test_the_same_picture_passes_either_way_round(one, other):
    assert fault(one, other) == fault(other, one) == ""


@pytest.mark.parametrize(
    ("expected", "got", "words"),
    [
        (GROUPED, STACKED, "each start at zero"),
        (STACKED, GROUPED, "stand on each other"),
        (GROUPED, "m.T.plot.bar()", "not the right names"),
        (GROUPED, "m.plot.bar().legend('vu')", 'calls "v" should be called "u"'),
        ("plt.bar(years.index, years)", "plt.bar(years.index + 1, years)", "names or places"),
        (BOXES, "plt.boxplot(groups[::-1], tick_labels=list('abc'))", "not the right names"),
        (BOXES, "sns.boxplot(t, x='g', y='x')", "3 of the 3 boxes are wrong"),
        (
            "t.y.hist(); plt.xticks(range(10))",
            "(t.y + 0.1).hist(); plt.xticks(range(10))",
            "places",
        ),
        ("m.u.plot.pie()", "m.v.plot.pie()", "slices are wrong"),
        ("m.u.plot.pie()", "plt.pie(m.u)", "not the right names"),
        ("plt.imshow(m)", "sns.heatmap(m.T)", "other values"),
        ("months.plot()", "months.shift(1, freq='ME').plot()", "x is wrong"),
        (SINE, "x = np.linspace(0, 6, 500); plt.plot(x, 1.05 * np.sin(x))", "should be 100"),
        (SINE, "x = np.arange(7); plt.plot(x, np.sin(x))", "should be 100"),
        ("plt.plot(t.y.round())", "plt.plot(t.y.round().astype(str))", "y is wrong"),
        (BY_HUE, "sns.scatterplot(t, x='x', y='y', hue=t.x > 0)", "group them wrongly"),
        (LINES, "m.u.plot()", "number of lines should be 2"),
        (LINES, "(m + [0, 1]).plot()", 'the line for "v"'),
        ("plt.scatter(t.x, t.y, c=t.x)", "plt.scatter(t.x, t.y, c=t.y)", "points are wrong"),
        ("plt.semilogy(t.y)", "plt.plot(t.y)", "log scale"),
        (TWO, "plt.hist(t.x); plt.plot(t.y)", "number of plots in your figure should be 2"),
        (TWO, TWO.replace("a.set_title", "b.set_title"), "plot 1 of your figure, the title"),
        ("plt.errorbar(m.u, m.v, 1)", "plt.errorbar(m.u, m.v, 2, capsize=3)", "error bars"),
        ("plt.fill_between(m.u, m.v)", "plt.fill_between(m.u, m.v, 1)", "filled area"),
    ],
)
def test_another_picture_is_told_how_it_differs(expected, got, words):
    assert words in fault(expected, got)


@pytest.mark.parametrize(
    ("expected", "got", "rule", "words"),
    [
        (SORTED, "m.u.sort_values()[::-1].plot.bar()", "order", "another order"),
        ("plt.plot(t.y); plt.ylim(0, 10)", "plt.plot(t.y)", "limits", "from 0 to 10"),
        ("m.u.plot(legend=True)", "m.u.plot()", "legend", "a legend should"),
    ],
)
def test_some_things_count_only_if_required(expected, got, rule, words):
    assert fault(expected, got) == fault(expected, expected, require=[rule]) == ""
    assert words in fault(expected, got, require=[rule])


def test_a_figure_that_a_function_draws_leaves_the_learners_own_alone():
    from matplotlib import pyplot

    with drawings.on_a_blank_page():
        own = pyplot.figure()
        drawn("plt.plot(t.x); plt.show(); plt.plot(t.y)")
        assert pyplot.get_fignums() == [own.number]
        assert drawings.figures_for("", []) == ([own], [])
