"""Chooses what the launcher imports once, so that no notebook has to."""

import ast
import re
import sys

from seqbook.checks.recording import Recording
from seqbook.running.statements import imported_by, statements_in

ALWAYS = ["seqbook.running.worker", "numpy.random"]
# These start no thread, which a fork would lose, and keep no file open. TensorFlow does both.
_FORKABLE = {"torch", "numpy", "matplotlib", "pandas", "scipy", "sklearn", "sympy", "seqbook"}
_FORKABLE |= {"seaborn", *sys.stdlib_module_names}
_IMPORTS_TENSORFLOW = ("seqbook.quiet_keras", "seqbook.addition.keras_model", "seqbook.events")
_MAKES_OPTIMISERS = re.compile(r"optim|train", re.IGNORECASE)


def libraries_for(recording: Recording) -> list[str]:
    """From the set-up cells and the probes, which every learner has too."""
    sources = [*recording.setup_cells, recording.probes_source]
    statements = [ast.parse(s.meaning).body[0] for source in sources for s in statements_in(source)]
    names = [
        name
        for name in [*(n for each in statements for n in imported_by(each)), *recording.libraries]
        if name.partition(".")[0] in _FORKABLE and not name.startswith(_IMPORTS_TENSORFLOW)
    ]
    if "torch" in names and _MAKES_OPTIMISERS.search("\n".join(sources)):
        names.append("torch._dynamo")  # the first optimiser imports it, but it slows every fork
    if any(exercise.form in ("figure", "plotter") for exercise in recording.exercises):
        names += ["matplotlib.pyplot", "seqbook.checks.figures.reading"]
    return [*ALWAYS, *dict.fromkeys(names)]
