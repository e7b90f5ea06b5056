import pytest

from seqbook.seq2seq.model import Design, EncoderDecoder
from seqbook.seq2seq.timed import train_for
from seqbook.seq2seq.training import Recipe, Trainer


def test_the_rate_peaks_early_and_ends_near_zero_as_the_time_runs_out():
    model = EncoderDecoder(Design(embedding_size=4, hidden_size=4), 6, 6)
    trainer = Trainer(model, [([4, 2], [5, 2])] * 7, Recipe(epochs=1000, batch_size=1, rate=1.0))
    seen = []  # a step takes one second, and a pause a thousand
    for used in train_for(trainer, 100, stops=4, clock=lambda: trainer.step + 1000 * len(seen)):
        seen.append((used, trainer.optimisers[0].param_groups[0]["lr"]))
    assert [used for used, _ in seen] == [25, 50, 75, 100]
    assert [rate for _, rate in seen] == pytest.approx([0.8, 0.54, 0.27, 0.01], abs=0.01)
