"""Gradescope's `results.json`. All of it is marked as plain text, since it quotes students."""

from typing import Any

from seqbook.checks.recording import Exercise, Recording
from seqbook.i18n import Language, speaking, speaking_of
from seqbook.messages import message
from seqbook.running.result import Answer, Result

_AS_TEXT = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")


def results(
    result: Result, recording: Recording, file: str, language: Language = "en"
) -> dict[str, Any]:
    lines = [message("gradescope.graded", file=file)]
    for question in recording.questions:
        is_found = result.written.get(question.name) or result.pictures.get(question.name)
        words = "gradescope.written" if is_found else "gradescope.not_written"
        lines.append(message(words, name=question.name, points=f"{question.points:g}"))
    for name, why in result.unrepeated.items():
        lines.append(message("running.unrepeated", name=f"`{name}`", why=why))
    lines += [message("gradescope.notes"), *result.notes] if result.notes else []
    if '"running.crashed"' in result.model_dump_json():
        lines.append(message("gradescope.memory"))
    with speaking_of(recording.edition, language):
        return _AS_TEXT | {
            "output": "\n\n".join(line.render() for line in lines),
            "tests": [_test(each, result.answers[each.name]) for each in recording.exercises],
        }


def unreadable(problem: str, language: Language = "en") -> dict[str, Any]:
    """Gradescope takes no result without a score. The student sees this at once."""
    with speaking(language):
        output = message("gradescope.unreadable", problem=problem).render()
    return _AS_TEXT | {"output": output, "score": 0}


def _test(exercise: Exercise, answer: Answer) -> dict[str, Any]:
    verdict = answer.verdict
    has_passed = verdict.status == "passed"
    return {
        "name": exercise.name,
        "score": exercise.points * (1 if has_passed else answer.share),
        "max_score": exercise.points,
        "status": "passed" if has_passed else "failed",
        "output": f"{verdict.summary_text(exercise)}\n\n{verdict.evidence_text(exercise)}".strip(),
    }
