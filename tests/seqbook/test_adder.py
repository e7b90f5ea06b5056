"""The PyTorch adder of chapter 9, and its two experiments."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import product

import pytest
import torch
import torch.nn.functional as F

from seqbook.addition import adder
from seqbook.addition.adder import VOCABULARY, Layout, accuracy, ask, make_examples, train_adder
from seqbook.addition.sums import draw_sums, load_splits
from seqbook.experiments import addition_ablation
from seqbook.seq2seq.batches import pad
from seqbook.seq2seq.vocabulary import EOS

SUMS = [(57, 486), (999, 999), (0, 0), (5, 5)]
each_layout = pytest.mark.parametrize(
    "layout", [Layout(*switches) for switches in product((False, True), repeat=3)], ids=str
)


class Parrot:
    """Writes the target that it was given for each source, and then goes on with digits."""

    def __init__(self, examples):
        self.scripts = {tuple(source): target + [9] * 5 for source, target in examples}

    def encode(self, source):
        return pad([self.scripts[tuple(row)] for row in source.tolist()])

    def decode(self, tokens, script):
        return script[:, :1], script[:, 1:]

    def output(self, ids):
        return F.one_hot(ids, len(VOCABULARY)).float()


@pytest.mark.parametrize(
    ("layout", "question", "answer"),
    [
        (Layout(), "57+486 ", "543"),
        (Layout(reverse_question=True), " 684+75", "543"),
        (Layout(reverse_answer=True), "57+486 ", "345"),
        (Layout(columns=True), " 57+486", "543"),
        (Layout(reverse_question=True, columns=True), "684+75 ", "543"),
    ],
)
def test_each_switch_changes_its_own_side_and_eos_stays_last(layout, question, answer):
    [(source, target)] = make_examples([(57, 486)], layout)
    assert VOCABULARY.decode(source) == [*question, "<eos>"]
    assert VOCABULARY.decode(target) == [*answer, "<eos>"]


@each_layout
def test_a_model_that_writes_its_targets_is_right(layout):
    model = Parrot(make_examples(SUMS, layout))
    assert ask(model, SUMS, layout) == ["543", "1998", "0", "10"]
    assert accuracy(model, SUMS, layout) == 1


def test_an_answer_that_is_cut_short_or_never_ends_is_wrong():
    examples = make_examples(SUMS, Layout())
    examples[0][1][2] = EOS
    examples[1][1].remove(EOS)
    assert accuracy(Parrot(examples), SUMS, Layout()) == 0.5


def test_the_recipe_learns_the_sums_of_single_digits_and_the_seed_decides_how():
    sums = draw_sums(55, seed=0, max_digits=1)
    model, losses = train_adder(sums, 0, recipe=replace(adder.RECIPE, epochs=80))
    assert accuracy(model, sums, adder.LAYOUT) == 1
    first, again, other = (train_adder(sums, seed)[1][0] for seed in (0, 0, 1))
    assert losses[0] == first == again != other


def test_the_ablation_includes_the_recipe_and_names_its_variants_truly():
    variants = addition_ablation.VARIANTS
    assert (adder.LAYOUT, adder.DESIGN, adder.RECIPE) in variants.values()
    for name, (layout, design, recipe) in variants.items():
        assert layout == Layout("reversed" in name, "both" in name, "columns" in name)
        assert (design.peeky, recipe.muon) == ("peeky" in name, "AdamW" not in name)


def test_the_ablation_trains_each_variant_with_each_seed(monkeypatch):
    trained = []

    def spy(sums, seed, layout, design, recipe):
        trained.append(((layout, design, recipe), seed))
        return Parrot(make_examples(draw_sums(50, 0), layout)), [torch.nan]

    monkeypatch.setattr(addition_ablation, "load_splits", lambda: load_splits(50))
    monkeypatch.setattr(addition_ablation, "train_adder", spy)
    outcome = addition_ablation.run(seed=7)
    assert trained == list(product(addition_ablation.VARIANTS.values(), [7, 8, 9]))
    assert {run["test"] for runs in outcome.details["runs"].values() for run in runs} == {1}


RACE = """
import dataclasses, json, sys
from seqbook.addition.sums import load_splits
from seqbook.experiments import addition

def train_adder(*arguments, real=addition.train_adder):
    assert "tensorflow" not in sys.modules and "torch._dynamo" in sys.modules
    return real(*arguments)

addition.train_adder = train_adder
outcome = addition.race(load_splits(200), seed=0, keras_epochs=1)
from seqbook.addition.keras_model import EPOCHS
assert addition.KERAS_EPOCHS == EPOCHS
print(json.dumps(dataclasses.asdict(outcome)))
"""


@pytest.mark.slow
def test_the_race_times_ours_before_tensorflow_loads_and_reports_a_miss():
    done = subprocess.run([sys.executable, "-c", RACE], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    outcome = json.loads(done.stdout)
    metrics, details = outcome["metrics"], outcome["details"]
    for key, rival in [("speedup", "baseline"), ("speedup_over_compiled", "compiled")]:
        ratio = details[rival]["seconds"] / metrics["seconds"]
        assert metrics[key] == pytest.approx(ratio, abs=0.01)
        assert details[rival]["updates"] == 6  # 162 sums in batches of 32
    assert outcome["targets"]["answer_accuracy is 0.999 or more"] is False
