"""What the probes say in words of their own: why they refuse an answer, and what they observed."""

import ast
import re
from collections.abc import Iterator

from seqbook.checks.recording import Recording
from seqbook.checks.values import is_loaded


def probes_words(recording: Recording) -> Iterator[str]:
    for node in ast.walk(ast.parse(recording.probes_source)):
        match node:
            case ast.Call(ast.Name("WrongForm"), [text]):
                yield _template(text)
    for probe in (probe for exercise in recording.exercises for probe in exercise.probes):
        yield from (*probe.at_least, *probe.at_most)
        for case in probe.cases:
            names = [*(case.expected.values if case.expected else ())]
            names += [d["loaded"].replace("_", " ") for d in case.inputs.values() if is_loaded(d)]
            yield from (name for name in names if " " in name)  # one word is a name in the code


def _template(text: ast.expr) -> str:
    """An f-string, with a placeholder for each value."""
    template = ""
    for part in text.values if isinstance(text, ast.JoinedStr) else [text]:
        if isinstance(part, ast.Constant):
            template += str(part.value)
            continue
        kind = {"{describe": "form", "{name}": "name"}.get(ast.unparse(part).split("(")[0], "value")
        earlier = len(re.findall(rf"\{{{kind}\d?\}}", template))
        template += f"{{{kind}{earlier + 1 if earlier else ''}}}"
    return template
