import pytest
import torch

from seqbook.seq2seq.batches import pad
from seqbook.seq2seq.model import Design, EncoderDecoder
from seqbook.seq2seq.training import Recipe, Trainer, has_fast_bfloat16
from seqbook.transformer.model import Transformer, TransformerDesign

EXAMPLES = [([token, 2], [token, token, 2]) for token in range(4, 12)]
MODELS = {
    "recurrent": lambda: EncoderDecoder(Design(hidden_size=16, attention="dot"), 12, 12),
    "transformer": lambda: Transformer(TransformerDesign(16, 2, 32, 1, 1, dropout=0), 12, 12),
}


@pytest.mark.skipif(not has_fast_bfloat16(), reason="this processor has no bfloat16")
@pytest.mark.parametrize("kind", MODELS)
def test_it_rounds_otherwise_but_learns_alike_and_keeps_weights_and_loss_in_32_bits(kind):
    losses = {}
    for bfloat16 in (False, True):
        torch.manual_seed(0)
        model, recipe = MODELS[kind](), Recipe(epochs=40, muon=True)
        trainer = Trainer(model, EXAMPLES, recipe, device="cpu", bfloat16=bfloat16)
        losses[bfloat16] = [loss for _ in range(recipe.epochs) for loss in trainer.epoch()]
        loss = trainer.loss(*map(pad, zip(*EXAMPLES, strict=True)))
        assert {each.dtype for each in (loss, *model.parameters())} == {torch.float32}
    assert losses[True] != losses[False]
    assert losses[True] == pytest.approx(losses[False], abs=0.05)
    assert losses[True][-1] < losses[True][0] - 0.5
