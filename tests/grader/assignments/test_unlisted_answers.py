"""Answers that no `mistakes.py` or `alternatives.py` lists, as edits to the reference solutions."""

import ast
import re

import pytest

from grader.assignments.assignment import assignments_in
from grader.assignments.trials import Trial
from seqbook.checks.recording import SUFFIX, read_recording
from tools import ROOT

EXERCISES = {
    exercise.name: (assignment, exercise)
    for name, assignment in assignments_in(ROOT / "solutions").items()
    for exercise in read_recording(ROOT / "exercises" / name / f"{name}{SUFFIX}").exercises
}
REFERENCES = {name: assignment.references[name] for name, (assignment, _) in EXERCISES.items()}
NAIVE = """
def naive(z, dim):
    e = z.double().exp()
    return (e / e.sum(dim, keepdim=True)).float()
"""


def judged(name, edits=None, source=None):
    """On the visible probes that train nothing. `naive` is a softmax in float64 with no shift."""
    assignment, exercise = EXERCISES[name]
    source = source or REFERENCES[name]
    for old, new in (edits or {}).items():
        assert old in source
        source = source.replace(old, new)
    quick = exercise.model_copy(update={"probes": [p for p in exercise.probes if not p.scored]})
    return Trial("answer", source + NAIVE, "").judge(assignment, quick)


def taking(parameter):
    return [
        name for name, code in REFERENCES.items() if re.search(rf"\b{parameter}: (nn|Any)", code)
    ]


@pytest.mark.parametrize("name", taking("model"))
def test_a_model_that_a_probe_hands_over_behaves_like_a_real_one(name):
    tree = ast.parse(REFERENCES[name])
    habits = """
import copy
device = next(model.parameters()).device
model = model.to(device)
copy.deepcopy(model).load_state_dict(model.state_dict())
assert not hasattr(model, "output") or model.output.out_features
"""
    tree.body[0].body[:0] = ast.parse(habits).body
    assert judged(name, source=ast.unparse(tree)).status == "passed"


def test_a_scripted_translator_has_the_state_that_the_exercise_describes():
    use = """from seqbook.seq2seq.search import select_rows
            state = Progress(*select_rows(state, torch.arange(len(state.memory))))
            features, state ="""
    assert judged("translate_or_copy", {"features, state =": use}).status == "passed"


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        (n, mode)
        for n in taking("model")
        for mode in ("train", "eval")
        if f".{mode}()" in REFERENCES[n]
    ],
)
def test_a_mode_that_does_not_reach_the_layers_fails(name, mode):
    assigned = {f"model.{mode}()": f"model.training = {mode == 'train'}"}
    assert judged(name, assigned).status == "failed"


SIGMOID = {"F.logsigmoid(": "(lambda z: z.double().sigmoid().log().float())("}


@pytest.mark.parametrize(
    ("name", "edits", "mistake"),
    [
        # Float64 only puts an overflow off.
        (
            "log_softmax",
            {"logits - logits.amax": "logits.double() - logits.mean"},
            "shifted_by_too_little",
        ),
        (
            "log_softmax",
            {
                "shifted - shifted.exp()": "(shifted.double().exp() / shifted.exp()",
                ".log()": ").log()",
            },
            "log_of_softmax",
        ),
        ("cbow_loss", SIGMOID, "log_of_sigmoid"),
        (
            "cbow_loss",
            {"F.logsigmoid(": "(lambda z: -(-z.double()).exp().log1p())("},
            "log_of_sigmoid",
        ),
        ("tree_log_probs", SIGMOID, "multiplies_probabilities"),
        (
            "draw",
            {"(logits / divisor).softmax(dim=1)": "naive(logits / divisor, 1)"},
            "exp_out_of_range",
        ),
        ("min_p", {"logits.softmax(dim=1)": "naive(logits, 1)"}, "exp_overflows"),
        (
            "answer_loss",
            {"cross_entropy(logits": "nll_loss(logits.double().softmax(2).log()"},
            "log_of_softmax",
        ),
        (
            "answer_loss",
            {"cross_entropy(": "nll_loss(-logits.double().exp().sum(2).log()[:, None] + "},
            "exp_out_of_range",
        ),
        (
            "weights_from_lengths",
            {"blocked.softmax(dim=2)": "naive(blocked, 2)"},
            "exp_out_of_range",
        ),
        (
            "grouped_attention",
            {"scores.masked_fill": "naive(scores.masked_fill", ".softmax(dim=3)": ", 3)"},
            "exponentials_vanish",
        ),
        (
            "look_up_fields",
            {"scores.masked_fill": "naive(scores.masked_fill", ".softmax(dim=1)": ", 1)"},
            None,
        ),
        ("move_on_tape", {"return (": "return naive(", ").softmax(dim=1)": ", 1)"}, None),
        ("attribute_source", {"joint.softmax(dim=1)": "naive(joint, 1)"}, None),
        ("expected_agreement", {" - max(log_probs)": ""}, None),
        # Ties, floors and caps.
        (
            "swap_test",
            {"gap(new_a, new_b) >=": "torch.tensor([gap(new_a, new_b)]).double().item() >="},
            "trials_in_float32",
        ),
        (
            "min_p",
            {"p * (p >= bar)": "p * ((p > bar) | F.one_hot(p.argmax(1), p.shape[1]).bool())"},
            "",
        ),
        (
            "kneser_ney",
            {"(counts - d).clamp(min=0)": "counts - d * seen"},
            "no_floor_under_seen_counts",
        ),
        ("widest_model", {"<= budget": "<= budget and size < 100_000"}, ""),
        ("set_half_lives", {"    bias = ": "    f = f.clamp(max=0.999)\n    bias = "}, ""),
        ("count_borrows", {"while top or bottom": "for _ in range(100)"}, ""),
        ("add_one_bleu", {"*higher]": "*higher][:4]"}, ""),
        ("RunningBleu", {"range(1, orders + 1)": "range(1, min(orders, 4) + 1)"}, ""),
        (
            "rotate_pairs",
            {"(start + torch.arange(T))": "torch.arange(8192)[start : start + T]"},
            "table_too_short",
        ),
        ("translate_or_copy", {"2 * len(sentence)": "min(2 * len(sentence), 128)"}, ""),
        # These agree with a known mistake on the first input that they fail on.
        (
            "local_weights",
            {"(offsets.abs() <= radius)": "(offsets < radius + 1e-3)"},
            "window_open_on_the_left",
        ),
        (
            "local_weights",
            {"(offsets.abs() <= radius)": "(offsets.abs() <= radius + 1) & (offsets <= radius)"},
            "",
        ),
        ("add_one_bleu", {"r / c": "r // c"}, ""),
        ("add_one_bleu", {"min(reference_lengths, key=": "max(reference_lengths) #"}, ""),
        ("answer_loss", {"real.sum(dim=1)": "real.sum(dim=1).max()"}, ""),
        ("weights_from_lengths", {"places < lengths": "places < 99 + lengths"}, ""),
        ("noise_without_target", {"targets] = 0": "targets[0]] = 0"}, ""),
        ("noise_without_target", {"rows.sum(dim=1, keepdim=True)": "rows.sum(dim=1)[0]"}, ""),
        (
            "solve_analogies",
            {"scatter(1, questions,": "scatter(1, questions[:, :1],"},
            "question_among_answers",
        ),
    ],
)
def test_a_wrong_answer_fails_under_its_own_name_or_none(name, edits, mistake):
    verdict = judged(name, edits)
    assert verdict.status == "failed"
    assert mistake in (None, verdict.mistake)


@pytest.mark.parametrize(
    ("name", "mistake"),
    [
        ("local_weights", "window_open_on_the_left"),
        ("add_one_bleu", "penalty_reversed"),
        ("swap_test", "one_sided"),
        ("window_mask", "sees_the_next"),
    ],
)
def test_a_mistake_that_is_taken_off_the_list_does_not_get_its_neighbours_name(name, mistake):
    assignment, exercise = EXERCISES[name]
    others = {other: hint for other, hint in exercise.hints.items() if other != mistake}
    trial = Trial("answer", assignment.mistaken(name, mistake), "")
    assert trial.judge(assignment, exercise.model_copy(update={"hints": others})).mistake == ""


def test_a_mistake_is_still_named_when_a_second_fault_upsets_one_probe():
    # It also divides by zero where an order has no n-gram.
    assert judged("add_one_bleu", {"(t + 1)": "t"}).mistake == "only_the_matches"


@pytest.mark.parametrize("name", [n for n, code in REFERENCES.items() if "keras" not in code])
def test_a_whole_answer_below_the_leftover_raise_is_told_so(name):
    kept = REFERENCES[name].replace("### BEGIN SOLUTION", "raise NotImplementedError()")
    assert judged(name, source=kept).summary.id == "checks.code_below_raise"
