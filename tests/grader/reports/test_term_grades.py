from fractions import Fraction
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from grader.records import Grade
from grader.reports.term import term_grades
from grader.students.policy import Policy


def term_of(scores, **policy):
    grades = [
        Grade("a", f"hw{n}", "graded", None, 0, s, 20, term_id="a") for n, s in enumerate(scores)
    ]
    return term_grades(grades, Policy(**policy), [grade.assignment for grade in grades])[0]


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), min_size=1, max_size=7),
    st.integers(0, 7),
)
def test_no_other_choice_of_drops_is_better(pairs, drops):
    kept = combinations(pairs, max(len(pairs) - drops, 1))
    best = max(Fraction(sum(5 * s * w for s, w in some), sum(w for _, w in some)) for some in kept)
    weights = {f"hw{n}": weight for n, (_, weight) in enumerate(pairs)}
    row = term_of([score for score, _ in pairs], weights=weights, drop_lowest=drops)
    assert row.percent == int(100 * best + Fraction(1, 2)) / 100


def test_a_letter_goes_by_the_percent_that_is_shown():
    letters = {"A": 90, "B": 0}
    assert [term_of([s], letters=letters).letter for s in (17.9999, 17.998)] == ["A", "B"]


def test_falling_behind():
    assert term_of([18, 17, 16]).concerns == ()
    assert term_of([20, 18, 12, 10]).concerns == ("Fell from 95% to 55%.",)
    assert term_of([8, 9]).concerns == ("Under 50% so far.",)
