"""Takes a student's notebooks through their cells, each notebook in a process of its own."""

import base64
import contextlib
from dataclasses import dataclass, field
from typing import NamedTuple

from seqbook.checks.recording import Recording
from seqbook.messages import Message, message
from seqbook.running.child import Start
from seqbook.running.plain.matching import Step
from seqbook.running.process import Reply, Stopped
from seqbook.running.session import Session

# After so many of a notebook's own cells have had to be stopped, only its tests are still run.
_MOST_STOPS = 8
# For a cell that is interrupted to come to its end.
_GRACE_SECONDS = 2

# A notebook's name, and which of its steps.
Place = tuple[str, int]


class Outcome(NamedTuple):
    reply: Reply
    # Why the cell had to be stopped, if it had to.
    stopped: Message | None = None
    # Its process had been sent hidden tests, which any text from it could quote.
    has_seen_hidden: bool = False
    seconds: float = 0.0

    @property
    def kind(self) -> str:
        """Of the error that it raised, if any."""
        return self.reply.raised.kind if self.reply.raised else ""


@dataclass
class Execution:
    """As under nbgrader, the notebooks run in the order of their names, and share a folder."""

    recording: Recording
    files: dict[str, bytes]
    start: Start
    with_hidden: bool
    outcomes: dict[Place, Outcome] = field(default_factory=dict)
    _has_seen_hidden: bool = False

    def through(self, steps: dict[Place, Step]) -> dict[Place, Outcome]:
        names, recording = list(dict.fromkeys(name for name, _ in steps)), self.recording
        for name in names:
            with contextlib.closing(Session(recording, self.files, self.start)) as session:
                self._notebook(session, {at: step for at, step in steps.items() if at[0] == name})
                if written := _written(session) if name != names[-1] else {}:
                    data = recording.data_files | written
                    recording = recording.model_copy(update={"data_files": data})
        return self.outcomes

    def _notebook(self, session: Session, steps: dict[Place, Step]) -> None:
        seconds, stops = self.recording.cell_seconds, 0
        for place, step in steps.items():
            if stops >= _MOST_STOPS and not step.given:
                self.outcomes[place] = Outcome(Reply(), message("plain.too_many_stops"))
                continue
            source, before = step.full if self.with_hidden else step.source, session.seconds
            self._has_seen_hidden |= source != step.source
            reply, stopped = Reply(), None
            too_slow = message("running.too_slow", seconds=f"{seconds:g}")
            try:
                reply = session.do({"cell": source, "seconds": seconds}, seconds + _GRACE_SECONDS)
            except Stopped as stop:
                stopped = too_slow if stop.why.id == too_slow.id else stop.why
            spent = session.seconds - before
            is_interrupted = reply.raised and reply.raised.kind == "CellTimeoutError"
            if is_interrupted or (spent > seconds and not stopped):
                reply, stopped = Reply(), too_slow
            stops += bool(stopped and not step.given)
            self.outcomes[place] = Outcome(reply, stopped, self._has_seen_hidden, spent)


def _written(session: Session) -> dict[str, bytes]:
    with contextlib.suppress(Stopped, ValueError):
        files = session.do({"written": True}, session.recording.cell_seconds).files
        return {name: base64.b64decode(content) for name, content in files}
    return {}
