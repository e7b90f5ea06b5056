import pytest

from grader.assignments.assignment import assignments_in
from grader.assignments.rubric import Rubric, RubricItem, split_rubric
from tools import ROOT

ITEMS = [("Says why.", 2.0), ("Gives an example.", 0.5)]


@pytest.mark.parametrize(
    "text",
    [
        "**Rubric.**\n\n- 2 points: Says why.\n- 0.5 points: Gives\n  an example.",
        "## RUBRIC\n1. **2 pts:** Says why.\n2. **0,5 marks**: Gives an example.",
        "Rubric: +2 points: Says why. 0.5\npoints: Gives an example.",
    ],
)
def test_a_rubric_as_people_type_it(text):
    assert split_rubric(f"It is 3 points: apart.\n\n{text}") == ("It is 3 points: apart.", ITEMS)


def test_a_sentence_of_several_items():
    model, items = split_rubric("**Rubric.** 1 point each, with a remedy: a leak; a small test.")
    assert (model, items) == ("1 each, with a remedy.", [("a leak", 1), ("a small test.", 1)])


def test_deductions_count_from_full_marks_and_go_on_doing_so():
    rubric = Rubric(out_of=3).following(
        split_rubric("Rubric\n- -1 point: A.\n-2.5 points: B.")[1], []
    )
    rubric = rubric.with_item(RubricItem(id=9, text="Neat.", points=0.5))
    assert [rubric.score(ids) for ids in ([1], [1, 2], [1, 9], [9])] == [2, 0, 2.5, 3]


def test_an_item_without_points_does_not_turn_a_rubric_round():
    model, items = split_rubric("Rubric\n- 0 points: Right.\n- –1 point: A slip.\n\nIt is 42.")
    assert (model, items) == ("It is 42.", [("Right.", 0), ("A slip.", -1)])
    rubric = Rubric(out_of=3).following(items, [])
    assert (rubric.score([1]), rubric.score([2])) == (3, 2)
    assert rubric.with_item(rubric.items[1].model_copy(update={"points": 0})).score([2]) == 3


def test_marks_keep_their_items_when_the_author_rewords_moves_and_deletes():
    rubric = Rubric(out_of=9).following([*ITEMS, ("Is short.", 1), ("Unused.", 1)], [])
    rubric = rubric.with_item(rubric.items[1].model_copy(update={"points": 1.5}))
    rubric = rubric.following(
        [("New.", 4), ("Gives one example.", 0.5), ("Says why!", 3)], {1, 2, 3}
    )
    assert [(item.text, item.points) for item in rubric.applied(range(1, 5))] == [
        ("Gives one example.", 1.5),
        ("Says why!", 3),
        ("Is short.", 1),
    ]


def test_each_of_our_questions_can_reach_its_points():
    for assignment in assignments_in(ROOT / "solutions").values():
        for text in assignment.model_answers.values():
            model, items = split_rubric(text)
            assert "point:" not in model
            assert sum(points for _, points in items) >= 3 <= len(items)
