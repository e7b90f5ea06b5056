import pytest
import sacrebleu
import torch

from seqbook.errors import SeqbookError
from seqbook.project import budget as budgets
from seqbook.project.drawing import draw
from seqbook.project.scoring import bleu, margin, resampled, share_earned
from seqbook.translation.splits import sentence_key
from tests.projects import SILVER, made_up_pairs

PAIRS = made_up_pairs()


def test_no_sentence_is_in_two_parts_or_in_both_halves():
    variants = [(source.upper() + "!", f"Other {n}.") for n, (source, _) in enumerate(PAIRS)]
    drawn = draw([*PAIRS, *variants], "secret")
    held = [sentence_key(source) for source, _ in drawn.test + drawn.validation]
    assert len(set(held)) == len(held) == 100
    assert not set(held) & {sentence_key(source) for source, _ in drawn.training}
    assert len(drawn.training) == 600
    assert sum(drawn.is_private) == 40


def test_the_secret_decides_the_test_set_its_ids_and_its_halves():
    one, other = draw(PAIRS, "one"), draw(PAIRS, "other")
    assert one == draw(PAIRS, "one")
    assert len(set(one.test) & set(other.test)) < 30
    assert one.is_private != other.is_private
    assert not set(one.ids) & set(other.ids)


def test_too_few_pairs_are_refused():
    with pytest.raises(SeqbookError, match=r"at least 200 pairs .* have 199"):
        draw(PAIRS[:199], "secret")


def test_the_points_rise_in_straight_lines_through_the_baselines():
    shares = [share_earned(score, [20, 10, 30]) for score in (0, 5, 10, 15, 20, 30, 90)]
    assert shares == pytest.approx([0, 0.2, 0.4, 0.45, 0.5, 1, 1])


def test_the_score_and_its_noise_are_sacrebleus():
    sources, references = zip(*PAIRS, strict=True)
    written = SILVER.translate(sources)
    theirs = sacrebleu.BLEU(lowercase=True).corpus_score(written, [references], n_bootstrap=1000)
    assert bleu(written, references).bleu == pytest.approx(theirs.score)
    assert margin(resampled(written, references)) == pytest.approx(theirs._ci, rel=0.15)
    assert bleu(["I’m here now, Tom."], ["i'm here now, tom."]).bleu == pytest.approx(100)


def test_the_budget_counts_standard_minutes_inside_with_alone(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(budgets.time, "process_time", lambda: now[0])
    monkeypatch.setattr(budgets, "seconds_per_step", lambda **_: budgets.STANDARD_SECONDS * 2)
    budget = budgets.Budget(5)
    with budget:
        now[0] += 60
        with budget:
            now[0] += 180
    now[0] += 1000
    assert (budget.used, budget.left) == (2, 3)
    assert str(budget).startswith("Used 2.00 of 5 standard minutes.")
    with budget:
        now[0] += 400
    with pytest.raises(SeqbookError, match="used up"):
        budget.train(None, [], None)


@pytest.mark.parametrize(("at_first", "later"), [(1, 1), (2, 1), (1, 2), (0.5, 3)])
def test_a_machine_whose_speed_changes_gets_the_same_training(monkeypatch, at_first, later):
    """Those are how many seconds a standard second's work takes, before and after a warm-up."""
    now = [0.0]

    def work(standard_seconds):
        now[0] += (taken := standard_seconds * (at_first if now[0] < 5 else later))
        return taken

    class Trainer:
        step, steps_per_epoch = 0, 1000

        def epoch(self):
            while True:
                self.step += 1
                yield work(0.1)

    monkeypatch.setattr(budgets.time, "process_time", lambda: now[0])
    monkeypatch.setattr(budgets, "seconds_per_step", lambda **_: work(1) * budgets.STANDARD_SECONDS)
    monkeypatch.setattr(budgets, "Trainer", lambda *_: Trainer())
    budget = budgets.Budget(5)
    assert budget.train(torch.nn.Identity(), [], None) == pytest.approx(3, rel=0.04)
    assert budget.used == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_measuring_the_speed_works_inside_a_students_code_and_draws_none_of_its_numbers(mode):
    state = torch.get_rng_state()
    with mode():
        assert budgets.seconds_per_step(rounds=1) > 0
        assert not torch.is_grad_enabled()
    assert torch.equal(state, torch.get_rng_state())
