"""How wide and how far a translation is searched for."""

BEAM_WIDTH = 5
SPARE_TOKENS = 10  # that any translation may have, however short its source
