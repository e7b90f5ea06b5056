"""pandas's values cross between processes whole, and are compared as a marker would."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

from seqbook.checks.compare import Comparison
from seqbook.checks.evidence import expected_and_got
from seqbook.checks.values import decode, encode

DAYS = pd.date_range("2026-01-30", periods=3)
MIXED = pd.DataFrame(
    {
        "count": [3, 1, 2],
        "mass": [1.5, np.nan, np.inf],
        "name": ["é", None, "c"],
        "flag": [True, False, True],
        "maybe": pd.array([1, None, 3], dtype="Int64"),
        "size": pd.Categorical(["s", "l", None], ["s", "m", "l"], ordered=True),
        "day": [DAYS[0], pd.NaT, DAYS[2]],
        "local": DAYS.tz_localize("Europe/Paris"),
        "month": DAYS.to_period("M"),
        "gap": DAYS - DAYS[0],
    }
)
SMALL = pd.DataFrame({"k": ["a", "b", "c"], "n": [100000, 2, 2]}, index=[7, 3, 5])


def crossed(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False)))


def fault(expected, got, **rules):
    found = Comparison(1e-6, 1e-9, **rules).difference("t", crossed(expected), crossed(got))
    return expected_and_got(found).render() if found else ""


@pytest.mark.parametrize(
    "table",
    [
        MIXED,
        MIXED.set_index("day"),
        MIXED.set_index(["flag", "name"]),
        MIXED.groupby("flag")[["count", "mass"]].agg(["min", "max"]),
        MIXED[["count", "count", "mass"]],
        MIXED.iloc[:0, :2],
    ],
)
def test_a_table_is_the_same_after_crossing(table):
    again = crossed(table)
    assert [dtype.kind for dtype in again.dtypes] == [dtype.kind for dtype in table.dtypes]
    pd.testing.assert_frame_equal(again, table, check_dtype=False, check_index_type=False)
    assert fault(table, table.iloc[:, ::-1]) == ""


@pytest.mark.parametrize(
    ("expected", "got", "rules"),
    [
        (SMALL, SMALL.reset_index(drop=True), {}),
        (SMALL, SMALL.astype({"n": float, "k": "category"}), {}),
        (SMALL, SMALL.iloc[[0, 2, 1]], {"sorted_by": ["n"]}),
        (SMALL.n, SMALL.n.iloc[[0, 2, 1]], {"sorted_by": ["n"]}),
        (SMALL, SMALL[::-1], {"ignore": ["order"]}),
        (SMALL, SMALL.set_axis([*"xyz"]), {"ignore": ["index"]}),
        (SMALL.n.groupby(pd.cut(SMALL.n, 2), observed=True).sum(),) * 2 + ({},),
        (["k", "n"], SMALL.columns, {}),
        (["c", "a", "b"], SMALL.k.unique(), {"ignore": ["order"]}),
        ("Gentoo", "gentoo ", {"ignore": ["case"]}),
        (DAYS[0], datetime.date(2026, 1, 30), {}),
        (DAYS[1] - DAYS[0], np.timedelta64(24 * 3600 * 10**9, "ns"), {}),
        (float("nan"), pd.NA, {}),
    ],
)
def test_harmless_differences_pass(expected, got, rules):
    assert fault(expected, got, **rules) == ""


@pytest.mark.parametrize(
    ("expected", "got", "rules", "words"),
    [
        (SMALL, SMALL.assign(n=[100001, 2, 2]), {}, "row 7: expected 100000, got 100001"),
        (SMALL, SMALL.assign(n=[np.nan, 2, 2]), {}, "got NaN"),
        (SMALL, SMALL.iloc[[0, 2, 1]], {}, "another order"),
        (SMALL, SMALL.iloc[[1, 0, 2]], {"sorted_by": ["n"]}, "another order"),
        (SMALL, SMALL.iloc[[0, 1, 1]], {"ignore": ["order"]}, "wrong in 1 of its 3 rows"),
        (SMALL, SMALL.iloc[:2], {}, "is missing:\n     k  n\n  5  c  2"),
        (SMALL, SMALL.iloc[:0], {}, "should be 3, but it is 0"),
        (SMALL.reset_index(drop=True), SMALL, {}, "`reset_index`"),
        (SMALL, SMALL.reset_index(drop=True), {"require": ["index"]}, "index of `t` should have"),
        (SMALL, SMALL[["n", "k"]], {"require": ["column order"]}, "columns in another order"),
        (SMALL, SMALL.astype({"n": float}), {"require": ["dtypes"]}, "should hold integers"),
        (MIXED, MIXED.assign(flag=[1, 0, 1]), {}, "should hold booleans"),
        (MIXED, MIXED.astype({"day": str}), {}, "should hold dates, but it holds text"),
        (MIXED, MIXED.fillna({"mass": 0}), {}, "expected NaN, got 0"),
        (SMALL, SMALL.assign(k=[print] * 3), {}, "column 'k' of `t` is wrong"),
        (SMALL, SMALL.assign(k=[{"a": 1}, [1], {2}]), {}, "column 'k' of `t` is wrong"),
        (["a", "b"], ["a", "a"], {"ignore": ["order"]}, "1 of its 2 items"),
    ],
)
def test_a_difference_is_named(expected, got, rules, words):
    assert words in fault(expected, got, **rules)


def test_a_made_up_table_is_refused_as_a_value():
    with pytest.raises(ValueError, match="not a table"):
        decode(encode(SMALL) | {"table": [["numbers", [[1]], None]]})
