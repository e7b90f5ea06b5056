"""The settings of chapter 11's French translator, chosen on validation pairs."""

from seqbook.seq2seq.model import Design
from seqbook.seq2seq.training import Recipe

FRENCH_DESIGN = Design(
    embedding_size=128,
    hidden_size=128,
    bidirectional=True,
    skip=True,
    attention="general",
    dropout=0.3,
    tied=True,
    layer_norm=True,
    embedding_std=0.04,
)
FRENCH_RECIPE = Recipe(
    epochs=16,
    batch_size=128,
    rate=1e-2,
    decay=0.2,
    muon=True,
    by_length=True,
    smoothing=0.1,
    word_dropout=0.05,
    rivals=300,
)
