"""One notebook in, one reply out, wherever that is done."""

from pydantic import BaseModel, TypeAdapter

from grader.listings import Texts, highlights, skeletons
from seqbook.checks.recording import Recording
from seqbook.errors import SeqbookError
from seqbook.running.child import Start
from seqbook.running.notebooks import Notebook
from seqbook.running.result import Result
from seqbook.running.run import run_notebook

# The two requests for a judge.
FOR_MANY, FOR_FEW = b"many notebooks", b"few notebooks"


class Failure(BaseModel, frozen=True):
    """A fault of ours, in place of a result: it must neither stop the class nor score 0."""

    problem: str


class Judged(BaseModel, frozen=True):
    """A result, with the slow part of its pages."""

    result: Result
    highlights: Texts
    skeletons: Texts


read_reply = TypeAdapter[Judged | Failure](Judged | Failure).validate_json


def judge_job(recording: Recording, start: Start, notebook: Notebook) -> Judged | Failure:
    try:
        result = run_notebook(notebook, recording, start)
        return Judged(
            result=result, highlights=highlights(result.code), skeletons=skeletons(result.code)
        )
    except Exception as error:
        return failure(error)


def failure(error: BaseException) -> Failure:
    is_plain = isinstance(error, SeqbookError)
    return Failure(problem=str(error) if is_plain else f"{type(error).__name__}: {error}")
